import os
from types import SimpleNamespace

import psutil
import pytest

from segtool.parallel import resources

GIB = 2**30


@pytest.fixture
def container(tmp_path, monkeypatch):
    """A host with 64 cores and 8 GiB free, and a function that writes its control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8 * GIB))
    monkeypatch.setattr(resources, "GROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "self")

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"self": "0::/", "cpu.max": "max 100000"}, 64),
        ({"self": "0::/", "cpu.max": "150000 100000"}, 2),
        ({"self": "0::/", "cpu.max": "1000 100000"}, 1),
        ({"self": "0::/job/step", "job/cpu.max": "300000 100000", "job/step/cpu.max": "max 100000"}, 3),
        ({"self": "4:cpu,cpuacct:/docker/1f", "cpu/cpu.cfs_quota_us": 400000, "cpu/cpu.cfs_period_us": 100000}, 4),
        ({"self": "1:cpu:/", "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
    ],
)
def test_a_containers_quota_bounds_the_cores(container, files, cores):
    container(files)
    assert resources.usable_cores() == cores


@pytest.mark.parametrize(
    ("limit", "used", "cached", "cores"),
    [("max", GIB, 0, 16), (3 * GIB, GIB, 0, 4), (3 * GIB, 3 * GIB, GIB, 2), (GIB, GIB, 0, 1)],
)
def test_the_cores_fit_the_memory_that_is_free(container, limit, used, cached, cores):
    container({"self": "0::/", "memory.max": limit, "memory.current": used, "memory.stat": f"inactive_file {cached}"})
    assert resources.fitting_memory(64) == cores
    assert resources.fitting_memory(2) == min(2, cores)
