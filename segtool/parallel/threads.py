"""The state of the process while segtool computes.

BLAS and OpenCV stay on one thread: their sums would depend on the number, and tiles use the cores better.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

# glibc gives freed arrays back to the system, and faults them in again for the next image, which takes an eighth of
# the time. Once a block of this size has been freed, it keeps up to twice as much for reuse. Nothing touches it.
np.empty(31 * 2**20, np.uint8)

_libraries = ThreadpoolController()  # finds what is loaded, so it comes after cv2 and numpy
_lock = threading.Lock()
_restore = ExitStack()
_users = 0


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit both libraries. The limit is the whole process's, so it is lifted when the last caller leaves."""
    global _users
    with _lock:
        if not _users:
            _restore.enter_context(_libraries.limit(limits=1, user_api="blas"))
            if (threads := cv2.getNumThreads()) > 1:
                _restore.callback(cv2.setNumThreads, threads)
                cv2.setNumThreads(0)  # 1 would wait for its threads to end, for ever if a fork has left them behind
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()
