"""The state of the process while segtool computes.

BLAS and OpenCV stay on one thread: their sums would depend on the number, and tiles use the cores better.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import cv2
from threadpoolctl import ThreadpoolController

_libraries = ThreadpoolController().select(user_api="blas")  # finds what is loaded, so it comes after cv2 and numpy
_lock = threading.Lock()
_restore = ExitStack()
_users = 0
_limited = False


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit both libraries. Where a limit is the whole process's, it is lifted when the last caller leaves."""
    global _users, _limited
    with _lock:
        if not _users and max([cv2.getNumThreads(), *(one.num_threads for one in _libraries.lib_controllers)]) > 1:
            _limited = True
            _in_passing_thread(_limit_process)
        _users += 1
    try:
        with _libraries.limit(limits=1):  # some builds of BLAS have a limit for each thread
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users and _limited:
                _limited = False
                _in_passing_thread(_restore.close)


def _limit_process() -> None:
    _restore.callback(_libraries.limit(limits=1).restore_original_limits)
    if (threads := cv2.getNumThreads()) > 1:
        _restore.callback(cv2.setNumThreads, threads)
        cv2.setNumThreads(0)  # 1 would wait for its threads to end, for ever if a fork has left them behind


def _in_passing_thread(action: Callable[[], None]) -> None:
    """Run in a thread that then ends: while the thread that set a limit lives, threadpoolctl lets no other lift it."""
    thread = threading.Thread(target=action)
    thread.start()
    thread.join()
