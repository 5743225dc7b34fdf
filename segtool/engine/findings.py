"""What a result says besides its maps: the tree, and the classes that were lost."""

import math
from collections.abc import Iterable
from typing import SupportsInt

from segtool.data.hierarchy import Hierarchy
from segtool.data.record import LevelRecord
from segtool.solvers.hier.validation import stable_levels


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


def lost_classes(areas: Iterable[SupportsInt]) -> tuple[str, ...]:
    """Return a note on the classes that were fitted to an image but kept none of its pixels. `areas` start at id 1."""
    lost = ", ".join(str(label) for label, area in enumerate(areas, 1) if not area)
    return (f"no pixel is left in class {lost}, whose regions were too small to keep",) if lost else ()
