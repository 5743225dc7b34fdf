"""The two callbacks of long-running code: who hears of its progress, and who runs its jobs."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`: lazy and in order, though it may run a few jobs ahead, on other threads or machines."""


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""
