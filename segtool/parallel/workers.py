"""What every way of running jobs has in common, and tiles on threads."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias, TypeVar

from segtool.data.progress import Mapper, Progress
from segtool.errors import SegtoolError, explain

T = TypeVar("T")
Work: TypeAlias = Callable[[Any, Mapper, Progress], T]
"""Called with an item, a mapper for that item's tiles, and a listener."""

JOBS_PER_CORE = 2  # begun and not yet consumed; the second hides the wait for a slow neighbour


class Pool(Protocol):
    """Somewhere else to run things: other processes, or other machines."""

    def map(self, work: Work[T], items: Sequence[Any]) -> Generator[T | SegtoolError, None, None]:
        """Yield each item's result or error, in order. Closing the generator stops the work."""

    def close(self) -> None:
        """Let the workers go."""


def attempt(work: Work[T], item: Any, mapper: Mapper, progress: Progress) -> T | SegtoolError:
    """Run one job, and return whatever goes wrong as an error that can be sent and shown."""
    try:
        return work(item, mapper, progress)
    except SegtoolError as error:
        return error
    except Exception as error:
        logging.getLogger("segtool").info("the failure in full", exc_info=True)
        return SegtoolError(explain(error))


def run_ahead(submit: Callable[[Any], Any], items: Iterable[Any], ahead: Callable[[], int]) -> Iterator[Any]:
    """Yield the results of futures in order, with at most `ahead()` of them waiting."""
    futures: deque[Any] = deque()
    for item in items:
        futures.append(submit(item))
        while len(futures) >= ahead():
            yield futures.popleft().result()
    while futures:
        yield futures.popleft().result()


@contextmanager
def thread_mapper(cores: int, share: Callable[[], int] | None = None) -> Iterator[Mapper]:
    """Yield a mapper that, together with the thread that calls it, keeps at most `cores` cores busy.

    `share` tells how many of them are ours at the moment, where other processes have the rest.
    """
    if cores == 1:
        yield map
        return
    from concurrent.futures import ThreadPoolExecutor

    gate, executor = _Gate(share or (lambda: cores)), ThreadPoolExecutor(cores)

    def mapper(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        def submit(item: Any) -> _Pending:
            return _Pending(executor.submit(gate.run, function, item), gate)

        return run_ahead(submit, items, lambda: JOBS_PER_CORE * gate.limit())

    try:
        yield mapper
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        gate.leave()


class _Gate:
    """A semaphore whose limit may change. The thread that makes it is counted as running."""

    def __init__(self, limit: Callable[[], int]) -> None:
        self.limit, self._running, self._changed = limit, 1, threading.Condition()

    def enter(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._running < self.limit())
            self._running += 1

    def leave(self) -> None:
        with self._changed:
            self._running -= 1
            self._changed.notify_all()

    def run(self, function: Callable[[Any], T], item: Any) -> T:
        self.enter()
        try:
            return function(item)
        finally:
            self.leave()


class _Pending:
    """A future whose reader lends its core while it waits."""

    def __init__(self, future: Any, gate: _Gate) -> None:
        self._future, self._gate = future, gate

    def result(self) -> Any:
        if not self._future.done():
            self._gate.leave()
            self._future.exception()
            self._gate.enter()
        return self._future.result()
