"""Work off the main thread, so that napari stays free to paint."""

from collections.abc import Callable
from typing import Any

from napari.qt.threading import create_worker


class Background:
    """Runs one job at a time. Of those that arrive meanwhile only the last is kept, as it makes the others stale."""

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._worker: Any = None
        self._waiting: tuple[Callable[[], Any], Callable[[Any], None]] | None = None

    @property
    def is_busy(self) -> bool:
        """Whether a job is running."""
        return self._worker is not None

    def submit(self, work: Callable[[], Any], on_result: Callable[[Any], None]) -> None:
        """Do `work` in a thread, and hand what it returns to `on_result` on the main thread."""
        self._waiting = work, on_result
        if not self.is_busy:
            self._start_next()

    def _start_next(self) -> None:
        self._worker = None
        if self._waiting:
            (work, on_result), self._waiting = self._waiting, None
            signals = {"returned": on_result, "errored": self._on_error, "finished": self._start_next}
            self._worker = create_worker(_call, work, _connect=signals, _start_thread=True)


def _call(work: Callable[[], Any]) -> Any:
    return work()
