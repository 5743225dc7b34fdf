"""A tree of nested segmentations."""

from dataclasses import dataclass

from segtool.data.arrays import Float64, UInt8


@dataclass(frozen=True)
class Hierarchy:
    """Levels k = 1 to `depth`, each made by splitting one class of the level before."""

    levels: UInt8  # (depth, depth + 1): [k - 1] maps a leaf's id, 1..depth, to its class, 1..k, and 0 to 0
    costs: Float64  # (depth,): each level's cost by eq. 3, divided by the number of sites

    @property
    def depth(self) -> int:
        """The number of leaves."""
        return len(self.levels)


@dataclass(frozen=True)
class StableLevel:
    """A level that has the least cost + λ log k for some range of the complexity weight λ."""

    k: int
    lambda_low: float
    lambda_high: float  # inf for k = 1
    stability: float | None  # log(high / low); None for the first and last levels, whose ranges are open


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
