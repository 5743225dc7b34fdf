import os
import signal
import sys
from contextlib import closing
from functools import partial

import pytest

from segtool.data.progress import silent
from segtool.parallel import processes
from tests.parallel.jobs import die_once, process_id, times


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)


def results(cores, work, items):
    with closing(processes.ProcessPool(cores, silent)) as pool:
        return list(pool.map(work, items))


@pytest.mark.parametrize(("asked", "fitting", "workers"), [(None, 2, 2), (None, 1, 1), (2, 1, 2), (9, 1, 2)])
def test_workers_fit_the_free_memory_unless_their_number_is_given(monkeypatch, asked, fitting, workers):
    monkeypatch.setattr(processes, "fitting_memory", lambda cores: fitting)
    assert len(set(results(asked, process_id, range(4))) - {os.getpid()}) == workers


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses memory, and kills no process for it")
def test_a_job_that_the_system_killed_is_tried_again_on_fewer_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "fitting_memory", lambda cores: cores)
    assert results(None, die_once, [(tmp_path / "a", signal.SIGKILL)]) == ["lived"]
    (error,) = results(2, die_once, [(tmp_path / "b", signal.SIGKILL)])
    assert "try a lower -j" in str(error)


def test_a_worker_does_the_work_of_each_map_and_not_that_of_the_last():
    with closing(processes.ProcessPool(1, silent)) as pool:
        for factor in (2, 3, 2):
            assert list(pool.map(partial(times, factor=factor), [1, 2, 3])) == [factor, 2 * factor, 3 * factor]
