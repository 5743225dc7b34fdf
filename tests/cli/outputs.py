"""Reopening what a command wrote, and commands as real processes."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

SEGTOOL = [sys.executable, "-m", "segtool"]


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def record(name="a", run="run"):
    return json.loads(Path(run, "records", f"{name}.json").read_text())


def files(folder="run"):
    """Return the bytes of every file, hidden ones too, by its path below the folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def visible(folder="run"):
    return {name for name in files(folder) if not name.startswith(".segtool/")}


def unfinished(folder="run"):
    """Return the locks and staged files that are left."""
    return [name for name in files(Path(folder, ".segtool")) if not name.startswith("written/")]


def objects(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def start(*arguments, **options):
    command = [*SEGTOOL, *map(str, arguments)]
    if sys.platform != "win32":  # tests that were started in the background have inherited an ignored Ctrl-C
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    for _ in range(60_000):
        if condition():
            return
        time.sleep(0.002)
    raise AssertionError("it never happened")
