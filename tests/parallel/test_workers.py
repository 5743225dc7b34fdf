import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import cv2
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from segtool.parallel.threads import single_threaded
from segtool.parallel.workers import JOBS_PER_CORE, thread_mapper


def test_the_mapper_keeps_order_and_draws_only_a_few_jobs_ahead():
    items = count()
    with thread_mapper(3) as mapper:
        assert list(islice(mapper(str, items), 20)) == list(map(str, range(20)))
    assert next(items) <= 20 + 3 * JOBS_PER_CORE


@pytest.mark.parametrize("share", [1, 2, 3])
def test_nested_jobs_and_their_reader_together_keep_to_their_share_of_the_cores(share):
    running, seen = set(), []

    def work(item):
        running.add(threading.get_ident())
        seen.append(len(running))
        time.sleep(0.001)
        running.remove(threading.get_ident())
        return item

    with thread_mapper(4, lambda: share) as mapper:
        assert [work(item) for item in mapper(work, mapper(work, range(30)))] == list(range(30))
    assert max(seen) <= share


def test_jobs_do_run_side_by_side():
    meeting = threading.Barrier(2, timeout=60)
    with thread_mapper(2) as mapper:
        assert sorted(mapper(lambda _: meeting.wait(), range(2))) == [0, 1]


def test_an_error_in_a_job_reaches_its_reader():
    with pytest.raises(ZeroDivisionError), thread_mapper(2) as mapper:
        list(mapper(lambda item: 1 / item, range(-9, 9)))


def test_library_threads_come_back_when_the_last_of_overlapping_callers_leaves():
    def threads():
        numpys = next(library for library in threadpool_info() if "numpy" in library["filepath"])
        return numpys["num_threads"], cv2.getNumThreads()

    cv2.setNumThreads(2)
    with ThreadPoolExecutor(1) as host:  # a thread that ends, and so keeps no hold on the limit
        limits = host.submit(threadpool_limits, 2).result()
    with limits, ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        first, second = single_threaded(), single_threaded()
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert other.submit(threads).result() == (1, 1)
        other.submit(second.__exit__, None, None, None).result()
        assert threads() == (2, 2)
        with threadpool_limits(3):
            with single_threaded():
                assert threads() == (1, 1)
            assert threads() == (3, 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_fork_of_a_process_that_has_used_opencvs_threads_does_not_hang():
    script = """
import os, signal, time, cv2, numpy, segtool
cv2.setNumThreads(2)
cv2.cvtColor(numpy.zeros((1000, 1000, 3), "f4"), cv2.COLOR_RGB2Lab)
time.sleep(0.1)  # until its threads sleep
if not os.fork():
    signal.alarm(60)
    segtool.extract_features(numpy.eye(32))
    os._exit(0)
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)
