import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import segtool
from segtool.cli.main import cli
from tests.cli.outputs import files, wait_until


@pytest.fixture(scope="session")
def shared_data():
    if not os.environ.get("SEGTOOL_TEST_DATA"):
        pytest.skip("SEGTOOL_TEST_DATA does not name the folder of benchmark and format samples")
    return Path(os.environ["SEGTOOL_TEST_DATA"])


def three_textures(seed=0, shape=(96, 144)):
    """Noise, stripes down and stripes across, side by side."""
    rng = np.random.default_rng(seed)
    rows, cols = np.indices(shape)
    waves = np.choose(cols * 3 // shape[1], [0, np.sin(cols * 1.2), np.sin(rows * 1.2)])
    return np.clip(128 + 70 * waves + rng.normal(0, 12, shape), 0, 255).astype(np.uint8)


@pytest.fixture
def picture(tmp_path):
    """Write a small mosaic below the test's folder, and return its path."""

    def write(name="a.png", seed=0, shape=(96, 144)):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(three_textures(seed, shape)).save(path)
        return path

    return write


@pytest.fixture(scope="session")
def loaded_kernels():
    """Forked workers then start with the kernels in memory."""
    segtool.segment_pdc(three_textures(), 3)
    segtool.segment_hier(three_textures(), 3)


@pytest.fixture
def run(tmp_path, monkeypatch, loaded_kernels):
    """Call a command in the test's folder, and check its exit status unless `status` is None."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), prog_name="segtool", catch_exceptions=False)
        assert status is None or result.exit_code == status, result.output
        return result

    return call


@pytest.fixture
def dask_can_start():
    if sys.platform == "win32" and "WINEPREFIX" in os.environ:
        pytest.skip("Dask waits for ever for the coarse ticks of Windows' clock, which Wine's does not have")


@pytest.fixture
def dask(tmp_path, dask_can_start):
    """Start a scheduler, and yield its address, its process, and a function that adds a worker."""
    home, processes = tmp_path / "cluster", []
    home.mkdir()

    def launch(*arguments):
        common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = launch("scheduler", "--port", "0")
        wait_until(lambda: files(home).get("scheduler.json", b"").endswith(b"\n}"))
        address = json.loads(files(home)["scheduler.json"])["address"]
        yield address, scheduler, lambda: launch("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".")
    finally:
        for process in processes:
            process.kill()
            process.wait()
