"""--scheduler, against a real scheduler and two workers on loopback."""

import socket
import sys
from contextlib import closing
from pathlib import Path

import distributed
import pytest

from segtool.errors import SegtoolError
from segtool.parallel import cluster
from tests.cli.outputs import files, start, wait_until

COMMAND = "segment-pdc", "in", "-k", 3, "--set", "tiling.size=128"


def test_a_cluster_gives_the_labels_of_a_local_run_though_a_worker_is_killed(run, picture, dask, monkeypatch):
    address, _, add_worker = dask
    for seed in range(16):
        picture(f"in/{seed:02}.png", seed, (200, 300) if seed % 2 else (96, 120))
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "WAIT_SECONDS", 2)
        assert "dask worker" in run(*COMMAND, "--scheduler", address, status=2).stderr
    workers = add_worker(), add_worker()
    with distributed.Client(address) as client:
        client.wait_for_workers(2, timeout=120)
    with start(*COMMAND, "--scheduler", address, "-o", "far") as process:
        wait_until(lambda: len(list(Path("far/records").glob("*"))) >= 4 or process.poll() is not None)
        workers[0].kill()
        assert process.poll() is None
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    run(*COMMAND, "-o", "near")
    assert files("far/labels") == files("near/labels")
    assert set(files("far")) == set(files("near"))


def test_a_cluster_gives_the_labels_of_a_local_run_at_other_scales_with_several_tiles(run, picture, dask):
    address, _, add_worker = dask
    picture("in/a.png", shape=(300, 420))
    add_worker()
    with distributed.Client(address) as client:
        client.wait_for_workers(1, timeout=120)
    for scale in (0.5, 0.7):
        run(*COMMAND, "--scale", scale, "--scheduler", address, "-o", f"far{scale}")
        run(*COMMAND, "--scale", scale, "-o", f"near{scale}")
        assert files(f"far{scale}/labels") == files(f"near{scale}/labels") != {}


def test_a_scheduler_that_dies_is_one_line_and_a_pool_without_it_says_the_same(run, picture, dask, monkeypatch):
    address, scheduler, add_worker = dask
    for seed in range(60):
        picture(f"in/{seed:02}.png", seed)
    add_worker()
    with distributed.Client(address) as client:
        client.wait_for_workers(1, timeout=120)
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 2)
    with closing(cluster.ClusterPool(address)) as idle:
        with start(*COMMAND, "--scheduler", address, "-o", "far") as process:
            wait_until(lambda: Path("far/records").exists() or process.poll() is not None)
            scheduler.kill()
            (line,) = process.communicate()[1].splitlines()
        assert process.returncode == 1 and "the scheduler went away" in line
        with pytest.raises(SegtoolError, match="the scheduler went away"):
            list(idle.map(max, [1]))


@pytest.mark.usefixtures("dask_can_start")
def test_a_scheduler_that_does_not_answer_is_named_with_the_way_out(run, picture, monkeypatch):
    picture("in/a.png")
    monkeypatch.setattr(cluster, "WAIT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "dask scheduler" in run(*COMMAND, "--scheduler", address, status=2).stderr


def test_without_dask_the_extra_is_named(run, picture, monkeypatch):
    picture("in/a.png")
    monkeypatch.delitem(sys.modules, "segtool.parallel.cluster")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[cluster]" in run(*COMMAND, "--scheduler", "unused", status=2).stderr
