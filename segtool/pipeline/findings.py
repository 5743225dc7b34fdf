"""A tree as its record holds it."""

import math

from segtool.data.hierarchy import Hierarchy
from segtool.data.record import LevelRecord
from segtool.hier.validation import stable_levels


def level_records(hierarchy: Hierarchy | None) -> tuple[LevelRecord, ...]:
    """Describe every level, with the range of λ in which it is the best, if it has one."""
    if hierarchy is None:
        return ()
    ranges = {
        level.k: (level.lambda_low, level.lambda_high if math.isfinite(level.lambda_high) else None, level.stability)
        for level in stable_levels(hierarchy.costs)
    }
    levels = zip(hierarchy.costs.tolist(), hierarchy.levels[:, 1:].tolist(), strict=True)
    return tuple(
        LevelRecord(k, cost, tuple(classes), *ranges.get(k, (None, None, None)))
        for k, (cost, classes) in enumerate(levels, 1)
    )
