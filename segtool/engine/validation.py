"""Which levels of an image's tree are stable: from the image, its model or its record."""

import math

import numpy as np

from segtool.data.hierarchy import Hierarchy, Validation
from segtool.data.model import Model
from segtool.data.record import LevelRecord, Record
from segtool.errors import InputError
from segtool.solvers.hier.validation import stable_levels


def validate_model(model: Model) -> Validation:
    """Rank the levels of a model that has a tree."""
    assert model.hierarchy is not None
    stable = stable_levels(model.hierarchy.costs, model.k if model.settings.k == "auto" else None)
    return Validation(model.k, model.runners_up, stable, model.hierarchy)


def validate_record(record: Record) -> Validation:
    """Rank the levels of the tree in a record."""
    depth = len(record.tree)
    if not 1 <= record.k <= depth < 256 or any(
        len(level.classes) != depth or set(level.classes) != set(range(1, k + 1))
        for k, level in enumerate(record.tree, 1)
    ):
        raise InputError(f"the tree in the record of {record.name} is damaged; segment it again with --overwrite")
    levels = np.array([(0, *level.classes) for level in record.tree], np.uint8)
    costs = np.array([level.cost for level in record.tree])
    stable = stable_levels(costs, record.k if record.settings.get("k") == "auto" else None)
    return Validation(record.k, record.runners_up, stable, Hierarchy(levels, costs))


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
