"""Jobs on a Dask cluster whose machines share a file system."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import distributed

from segtool.data.progress import silent
from segtool.errors import SegtoolError, SettingsError
from segtool.parallel.workers import JOBS_PER_CORE, T, Work, attempt, run_ahead
from segtool.version import VERSION

WAIT_SECONDS = 10  # for the scheduler to answer, and again for its first worker
IMAGES_PER_CORE = 8  # submitted ahead; an image's result is small, and one slow image should not idle the rest


class ClusterPool:
    """Each image is a task, which submits its tiles as further tasks. Dask reruns those of a worker that dies."""

    def __init__(self, address: str) -> None:
        if not logging.getLogger("segtool").isEnabledFor(logging.INFO):  # Dask logs lost connections with tracebacks
            for name in ("distributed", "distributed.client"):
                logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingsError(
                f"no Dask scheduler answers at {address}; start one with `dask scheduler`, and pass the address that "
                "it prints, such as tcp://host:8786"
            ) from error
        try:
            self._check_workers(address)
        except BaseException:
            self.close()
            raise

    def map(self, work: Work[T], items: Sequence[Any]) -> Generator[T | SegtoolError, None, None]:
        """Yield each item's result or error, in order. Closing the generator stops the work."""
        try:
            ahead = IMAGES_PER_CORE * _cores(self._client)
            yield from run_ahead(lambda item: _Image(_submit(self._client, _run, work, item)), items, lambda: ahead)
        except Exception as error:  # which one depends on whether we were waiting, submitting or asking
            if self._client.status == "running" and not isinstance(error, distributed.CancelledError | OSError):
                raise
            raise SegtoolError("the scheduler went away; run again to do the rest") from error

    def close(self) -> None:
        """Leave the cluster, which forgets the jobs that it has not begun."""
        self._client.close()

    def _check_workers(self, address: str) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError as error:
            raise SettingsError(f"the scheduler has no workers; start some with `dask worker {address}`") from error
        for worker, version in self._client.run(lambda: __import__("segtool").__version__, on_error="return").items():
            if version != VERSION:
                raise SettingsError(f"the worker {worker} needs segtool {VERSION}; install it there, and restart it")


class _Image:
    """A future that fails its own image only."""

    def __init__(self, future: distributed.Future) -> None:
        self._future = future

    def result(self) -> Any:
        try:
            return self._future.result()
        except distributed.KilledWorker:
            return SegtoolError("it ended every worker that tried it, perhaps for want of memory")


def _run(job: tuple[Work[T], Any]) -> T | SegtoolError:
    """Do an image, and run its tiles on the whole cluster."""
    give_way = cache(distributed.secede)  # the image leaves its place in the worker to them, which it can do only once

    def map_tiles(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        client = distributed.get_client()
        give_way()
        ahead = JOBS_PER_CORE * _cores(client)
        return run_ahead(lambda item: _submit(client, _run_tile, function, item), items, lambda: ahead)

    return attempt(*job, map_tiles, silent)


def _run_tile(job: tuple[Callable[[Any], T], Any]) -> T:
    from segtool.parallel.threads import single_threaded

    with single_threaded():
        return job[0](job[1])


def _submit(client: distributed.Client, runner: Callable[[Any], Any], *job: Any) -> distributed.Future:
    return client.submit(lambda: runner(job), pure=False)  # a closure, because Dask would take dataclasses apart


def _cores(client: distributed.Client) -> int:
    return max(1, sum(client.nthreads().values()))
