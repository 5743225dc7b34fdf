"""A metric in which a class differs little from one image to the next.

A stain, a season or a focus moves all cells of a class along a few directions. The painted images show which, and the
metric shrinks those.
"""

import numpy as np

from segtool.data.arrays import Float32, Float64, Int64
from segtool.modes.guided.exemplars import Painted
from segtool.modes.guided.stacks import TINY

DRIFT_WEIGHT = 3  # of the differences between a class's means in the images, against those between its cells


def steady_metric(exemplars: Float32, painted: Painted) -> Float32:
    """Return a square matrix by which to multiply (axes, exemplars). It keeps their total variance."""
    values = exemplars.astype(np.float64)
    axes, count = values.shape
    class_means = _group_means(values, painted.classes)
    scatter = values - class_means
    drift = _group_means(values, painted.tiles * (painted.classes.max() + 1) + painted.classes) - class_means
    nuisance = (scatter @ scatter.T + DRIFT_WEIGHT * drift @ drift.T) / count
    variance = values.var(1).sum() + TINY
    metric = np.linalg.inv(np.linalg.cholesky(np.eye(axes) + nuisance * axes / variance))
    return np.ascontiguousarray(metric * np.sqrt(variance / ((metric @ values).var(1).sum() + TINY)), np.float32)


def _group_means(values: Float64, groups: Int64) -> Float64:
    """Replace each column by the mean of those in its group."""
    return np.stack([np.bincount(groups, row)[groups] for row in values]) / np.bincount(groups)[groups]
