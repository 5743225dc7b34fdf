import os
import subprocess
import sys
from pathlib import Path

import pytest

from segtool.cli.main import COMMANDS
from segtool.numerics import compiler
from tests.cli.outputs import SEGTOOL, files, start

HEAVY = {"numpy", "numba", "llvmlite", "cv2", "scipy", "matplotlib"}


def imported(*arguments):
    """Return the modules that a command and its workers import."""
    command = [sys.executable, "-X", "importtime", *SEGTOOL[1:], *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_an_example_and_loads_nothing_heavy(run, command):
    assert "Examples:\n    segtool " in run(*command.split(), "--help").stdout
    assert not imported(*command.split(), "--help") & HEAVY


def test_help_is_printed_in_an_encoding_that_lacks_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert b"u03bb" in subprocess.run([*SEGTOOL, "validate", "--help"], capture_output=True, check=True).stdout


def test_the_main_path_loads_only_what_it_uses_and_a_skipped_image_less(run, picture):
    arguments = "segment-pdc", picture(), "-k", 3
    imported(*arguments, "-o", "compiled")
    first = imported(*arguments)
    assert "cv2" in first
    assert not first & {"matplotlib", "rasterio", "tifffile", "jinja2", "tqdm"}
    assert not (compiler.links() and first & {"numba", "scipy"})  # numba's own cache needs both
    assert not imported(*arguments) & HEAVY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("segment-pdc a.png -k 0", "-k: expected a whole number from 1 to 255, or auto, not '0'"),
        ("segment-pdc a.png --set anneal.coolng=1", "anneal.coolng: unknown setting; did you mean cooling?"),
        ("segment-pdc a.png --set cooling", "expected SECTION.KEY=VALUE"),
        ("segment-pdc a.png --save color", "--save: expected a list, each item colour"),
        ("segment-pdc a.png -c paper", "neither a file nor a preset; the presets are colour-only"),
        ("segment-pdc a.png --mask no.png", "no.png"),
        ("segment-pdc a.png -j 0", "--jobs"),
        ("segment-pdc a.png -o a.png/run", "a.png is not a folder"),
        ("segment-pdc", "INPUT"),
        ("segment-pdc *.gif", "no file matches"),
        ("segment-hier a.png -k 9 --max-k 5", "above --max-k"),
        ("segment_pdc a.png", "did you mean segment-pdc"),
        ("apply a.png a.png", "a.png is not a segtool model"),
        ("fit a.png -o a.png --overwrite", "names an image"),
    ],
)
def test_wrong_usage_is_one_line_and_does_nothing(run, picture, arguments, message):
    picture()
    before = files(".")
    (line,) = run(*arguments.split(), status=2).stderr.splitlines()
    assert message in line
    assert files(".") == before


@pytest.mark.parametrize("content", [None, b"", b"no image"])
def test_a_lone_bad_file_is_one_line_and_leaves_nothing(run, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    (line,) = run("segment-pdc", "bad.png", status=1).stderr.splitlines()
    assert "bad.png" in line
    assert not (tmp_path / "segtool-out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no pipes among its files")
def test_a_pipe_named_as_an_image_is_refused_without_waiting(run):
    os.mkfifo("pipe.png")
    assert "not an ordinary file" in run("segment-pdc", "pipe.png", status=1).stderr


def test_a_closed_pipe_ends_the_command_quietly(picture, tmp_path):
    with start("segment-pdc", picture(), "-k", 2, cwd=tmp_path) as process:
        process.stdout.close()
        assert "error" not in process.stderr.read().lower()
    assert process.returncode == 141


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")
@pytest.mark.parametrize("argument", ["--help", "config"])
def test_a_full_disk_behind_stdout_is_one_line(argument):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*SEGTOOL, argument], stdout=full, stderr=subprocess.PIPE, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "No space left" in line


def test_ctrl_c_while_the_program_loads_ends_it_quietly(tmp_path):
    (tmp_path / "click.py").write_text("raise KeyboardInterrupt")
    result = subprocess.run(SEGTOOL, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize(
    ("words", "offer"),
    [("segment-p", "segment-pdc"), ("config -c paper-h", "paper-hier"), ("config --set anneal.coo", "anneal.cooling=")],
)
def test_the_shell_completes_commands_presets_and_settings(words, offer):
    asked = {
        "_SEGTOOL_COMPLETE": "bash_complete",
        "COMP_WORDS": f"segtool {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert subprocess.check_output(SEGTOOL, env=os.environ | asked, text=True) == f"plain,{offer}\n"
