"""A tree of nested segmentations."""

from segtool.data.arrays import Float64, UInt8
from segtool.frozen import frozen


@frozen
class Hierarchy:
    """Levels k = 1 to `depth`, each made by splitting one class of the level before."""

    levels: UInt8  # (depth, depth + 1): [k - 1] maps a leaf's id, 1..depth, to its class, 1..k, and 0 to 0
    costs: Float64  # (depth,): eq. 3 per site, or costs that picture a mode's evidence: see solvers/ranking.py

    @property
    def depth(self) -> int:
        """The number of leaves."""
        return len(self.levels)


@frozen
class StableLevel:
    """A level that has the least cost + λ log k for some range of the complexity weight λ."""

    k: int
    lambda_low: float
    lambda_high: float  # inf for k = 1
    stability: float | None  # log(high / low); None for the first and last levels, whose ranges are open


@frozen
class Validation:
    """The levels of a tree that pass Hofmann et al.'s criterion, and the one that was chosen."""

    k: int  # the choice of `auto`, unless the settings gave k
    runners_up: tuple[int, ...]  # other likely k, the best first
    stable: tuple[StableLevel, ...]  # the most stable first; those with open ranges last, unless auto chose one
    hierarchy: Hierarchy

    @property
    def ranked(self) -> tuple[int, ...]:
        """The stable k that have a rank, the best first. An open range has one only if it comes first and is k's."""
        first = self.stable[0]
        return tuple(level.k for level in self.stable if level.stability or (level is first and level.k == self.k))
