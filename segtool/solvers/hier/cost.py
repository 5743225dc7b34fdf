"""The compactness cost of eq. 3, at any level of a tree."""

import numpy as np

from segtool.data.arrays import Bool, Float32, Float64, Int32
from segtool.solvers.hier.graph import Graph
from segtool.solvers.hier.mean_field import NO_PAIRS, neighbour_fields


def level_costs(graph: Graph, weights: Float32, labels: Int32, ancestors: Int32) -> Float64:
    """Return eq. 3 per site at each level. `labels` are leaves from 0, `ancestors` (levels, leaves) their classes."""
    between = hard_leaf_sums(graph, weights, labels, ancestors.shape[1])
    members = (np.arange(level.max() + 1)[:, None] == level for level in ancestors)
    costs = [class_costs(class_sums(between, classes)).sum() for classes in members]
    return np.array(costs) / weights.sum(dtype=np.float64)


def hard_leaf_sums(graph: Graph, weights: Float32, labels: Int32, leaves: int) -> Float64:
    """Return the `leaf_sums` of sites that each lie in one leaf."""
    weighted = (labels == np.arange(leaves)[:, None]) * weights.astype(np.float64)
    return leaf_sums(weighted, neighbour_fields(graph, weighted), inner_pairs(graph, weights))


def inner_pairs(graph: Graph, weights: Float32) -> Float64:
    """Return the weight of the pairs within each site, per unit of its own weight. Their dissimilarity is 0.

    A heavy site stands for several copies of the lightest one, which are paired as often as any others. Without these
    pairs, a large region that took in a speck would pay for it on all its area. Equal weights give 0, as in the paper.
    """
    density = len(graph.neighbours) / max(len(graph) * (len(graph) - 1), 1)
    return density * (weights.astype(np.float64) - weights.min())


def leaf_sums(weighted: Float64, fields: Float64, inner: Float64) -> Float64:
    """Return (3, leaves, leaves): the sizes on a diagonal, then Σ M_iν M_jμ and Σ M_iν M_jμ D_ij over the pairs."""
    pairs, totals = weighted @ fields.T
    return np.stack([np.diag(weighted.sum(1)), pairs + np.diag(weighted @ inner), totals])


def class_sums(between: Float64, members: Bool) -> Float64:
    """Add `leaf_sums` up within classes of (classes, leaves) members, to (3, classes)."""
    return (members @ between * members).sum(2)


def class_costs(sums: Float64) -> Float64:
    """Return P_ν C_ν for each class. One with no sampled pair adds 0, where the paper has 0/0."""
    sizes, pairs, totals = sums
    return sizes * totals / np.where(pairs > NO_PAIRS, pairs, np.inf)
