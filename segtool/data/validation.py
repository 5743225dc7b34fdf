"""Which numbers of classes an image supports."""

from dataclasses import dataclass

from segtool.data.hierarchy import Hierarchy, StableLevel


@dataclass(frozen=True)
class Validation:
    """The levels of a tree that pass Hofmann et al.'s criterion, and the one that was chosen."""

    k: int  # the choice of `auto`, unless the settings gave k
    runners_up: tuple[int, ...]  # other likely k, the best first
    stable: tuple[StableLevel, ...]  # the most stable first; those with open ranges last
    hierarchy: Hierarchy

    @property
    def ranked(self) -> tuple[int, ...]:
        """The stable k whose ranges are closed, the most stable first."""
        return tuple(level.k for level in self.stable if level.stability is not None)
