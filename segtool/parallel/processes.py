"""Jobs in worker processes on this machine.

The parent only hands out work, so it answers Ctrl-C at once, outlives a worker that crashes, and is cheap and safe to
fork. The standard pools do not serve: in one a dead worker fails every job, and in the other it hangs the run.
"""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

from segtool.data.progress import Progress
from segtool.errors import SegtoolError
from segtool.parallel.heap import keep_freed_memory
from segtool.parallel.resources import fitting_memory, usable_cores
from segtool.parallel.workers import T, Work, attempt, thread_mapper

SPAWN = "SEGTOOL_SPAWN"  # set to 1, it starts workers afresh on Linux too, as on other systems
FORKS = sys.platform == "linux" and os.environ.get(SPAWN, "0") in ("", "0")
CONTEXT: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
KILLED = -9  # the exit code of a process that the system ended, as it does when memory runs out
FIRST_JOB_THRESHOLD = 200_000  # that job imports the libraries, in which the garbage collector would find nothing
PROGRESS_SECONDS = 0.2  # between a worker's reports, each of which wakes the parent


@dataclass
class _Worker:
    process: Any
    work: Work[Any] | None = None  # the last that it was sent, and still has
    job: int | None = None  # the index of the item in hand
    cores: int = 1  # that the pool used when it handed that item out


class ProcessPool:
    """Workers that are started when needed. When there are fewer jobs than cores, their tiles get the spare ones.

    Unless a number of cores is asked for, it is the number that fits the free memory.
    """

    def __init__(self, cores: int | None, progress: Progress) -> None:
        self._cores, self._fit_memory = min(cores or usable_cores(), usable_cores()), cores is None
        self._progress = progress
        self._workers: dict[Connection, _Worker] = {}
        self._share = CONTEXT.RawValue("i", 1)  # cores per busy worker

    def map(self, work: Work[T], items: Sequence[Any]) -> Generator[T | SegtoolError, None, None]:
        """Yield each item's result or error, in order. Closing the generator stops the work."""
        finished: dict[int, T | SegtoolError] = {}
        waiting = deque(range(len(items)))
        try:
            for index in range(len(items)):
                while index not in finished:
                    if self._busy():
                        self._listen(finished, waiting)
                    while waiting and len(self._busy()) < self._cores:
                        job = waiting.popleft()
                        self._send(job, work, items[job])
                    self._share.value = max(1, self._cores // max(1, len(self._busy())))
                yield finished.pop(index)
        finally:
            for pipe in self._busy():
                self._stop(pipe)

    def close(self) -> None:
        """End the workers."""
        for worker in self._workers.values():
            worker.process.kill()  # all at once, since each takes a moment to give its memory back
        for pipe in list(self._workers):
            self._stop(pipe)

    def _busy(self) -> list[Connection]:
        return [pipe for pipe, worker in self._workers.items() if worker.job is not None]

    def _send(self, index: int, work: Work[Any], item: Any) -> None:
        idle = [pipe for pipe, worker in self._workers.items() if worker.job is None]
        pipe = idle[0] if idle else self._start()
        worker = self._workers[pipe]
        worker.job, worker.cores = index, self._cores
        with suppress(ConnectionError):  # `_listen` will find it dead
            pipe.send((None if work is worker.work else work, item))
        worker.work = work
        if self._fit_memory and not idle and len(self._workers) == 1:  # only now, so that the first job need not wait
            self._cores = fitting_memory(self._cores)

    def _start(self) -> Connection:
        ours, theirs = CONTEXT.Pipe()
        level = logging.getLogger("segtool").getEffectiveLevel()
        process = CONTEXT.Process(target=_serve, args=(theirs, self._cores, self._share, level), daemon=True)
        with _ctrl_c_held():
            process.start()
            self._workers[ours] = _Worker(process)
        theirs.close()
        return ours

    def _listen(self, finished: dict[int, Any], waiting: deque[int]) -> None:
        """Wait for word from the busy workers, and pass it on."""
        ready: list[Any] = wait(self._busy())
        for pipe in ready:
            worker = self._workers[pipe]
            assert worker.job is not None
            try:
                kind, content = pipe.recv()
            except (EOFError, OSError):
                exit_code = self._stop(pipe)
                if exit_code == KILLED and self._fit_memory and worker.cores > 1:  # these images need more than most
                    self._cores = min(self._cores, worker.cores // 2)
                    waiting.appendleft(worker.job)
                    continue
                kind, content = "result", _death(exit_code)
            if kind == "progress":
                self._progress(*content)
            elif kind == "log":
                logging.getLogger("segtool").log(*content)
            else:
                finished[worker.job], worker.job = content, None

    def _stop(self, pipe: Connection) -> int:
        process = self._workers.pop(pipe).process
        process.kill()
        process.join()
        pipe.close()
        return int(process.exitcode)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Where the system can, hold Ctrl-C back, so that it cannot hit a new worker that does not yet ignore it."""
    with ExitStack() as restore:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _death(exit_code: int) -> SegtoolError:
    if exit_code == KILLED:
        return SegtoolError("its worker was killed, perhaps for want of memory; try a lower -j")
    cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
    return SegtoolError(f"its worker died ({cause})")


class _Outbox(logging.Handler):
    """A worker's line to its parent, for results, progress and log messages."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe, self._sending, self._quiet_until = pipe, threading.Lock(), 0.0

    def send(self, kind: str, content: Any) -> None:
        with self._sending:
            try:
                self._pipe.send((kind, content))
            except ConnectionError:  # the parent is gone
                os._exit(1)

    def progress(self, stage: str, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + PROGRESS_SECONDS
            self.send("progress", (stage, done, total))

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", (record.levelno, self.format(record)))


def _serve(pipe: Connection, cores: int, share: Any, log_level: int) -> None:
    """Run jobs until killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    keep_freed_memory()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    outbox, logger = _Outbox(pipe), logging.getLogger("segtool")
    logger.handlers, logger.propagate = [outbox], False
    logger.setLevel(log_level)
    usual = gc.get_threshold()
    gc.set_threshold(FIRST_JOB_THRESHOLD)
    work: Any = None
    with suppress(EOFError):
        while True:
            new_work, item = pipe.recv()
            work = new_work or work
            with thread_mapper(cores, lambda: share.value) as mapper:
                outbox.send("result", attempt(work, item, mapper, outbox.progress))
            if gc.get_threshold() != usual:
                gc.freeze()
                gc.set_threshold(*usual)


def _die_with_parent() -> None:
    """A worker that outlived a killed parent would hold its locks, and race the next run."""
    CONTEXT.parent_process().join()
    os._exit(1)
