"""How times are taken: on pinned cores, warm, with the rivals alternating, as the median of several rounds."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import cv2
from threadpoolctl import threadpool_info, threadpool_limits

CORES = sorted(os.sched_getaffinity(0))
SEGTOOL = Path(sys.executable).with_name("segtool")
# An installed program has its bytecode, and takes as many threads as it likes.
UNSET = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")

Action = Callable[[], object]


def medians(*actions: Action, rounds: int, warm: bool = True) -> list[float]:
    """Return each action's median time in seconds. With `warm`, an untimed round comes first."""
    times = [[_seconds(action) for action in actions] for _ in range(warm + rounds)]
    return [median(column) for column in zip(*times[warm:], strict=True)]


@contextmanager
def one_core() -> Iterator[None]:
    """Pin this process, and give OpenCV and BLAS one thread."""
    threads = cv2.getNumThreads()
    os.sched_setaffinity(0, CORES[:1])
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(threads)
        os.sched_setaffinity(0, CORES)


def process(*words: object, cores: int = 1, **variables: str) -> Action:
    """Return an action that runs a program on some cores, in a new empty folder, so that it finds no earlier result."""
    environment = {name: value for name, value in os.environ.items() if name not in UNSET} | variables
    command = ["taskset", "--cpu-list", ",".join(map(str, CORES[:cores])), *map(str, words)]

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")

    return run


def machine() -> str:
    """Describe where the figures were taken."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    kernels = ", ".join(sorted({pool["architecture"] for pool in threadpool_info() if "architecture" in pool}))
    versions = f"Python {platform.python_version()}, OpenCV {cv2.__version__}, BLAS kernels for {kernels}"
    return f"{processor}, {len(CORES)} cores; {versions}"


def _seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start
