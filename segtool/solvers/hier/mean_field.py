"""The mean-field equations, 6 to 8, solved one site at a time with every sum kept current.

A sweep never gathers over a site's neighbours. Each site holds its sums over them for every leaf, and a site that
changes passes the change on. Assignments are rounded to whole steps, so that most sites change few leaves or none.

fields[ν, i] holds Σ_j M_jν and Σ_j M_jν D_ij over the neighbours j of site i.
sums[:, α] holds Σ_i M_iα, Σ_ij M_iα M_jα and Σ_ij M_iα M_jα D_ij: the size, and the two sums of eq. 3.
In both, each M_iν is multiplied by its site's weight.
"""

import math

import numpy as np

from segtool.data.arrays import Float32, Float64, Int32
from segtool.numerics.compiler import callee, kernel
from segtool.solvers.hier.graph import Graph
from segtool.solvers.hier.tree import Tree

NO_PAIRS = 1e-11  # a class with less pair weight than this has only rounding errors left


def neighbour_fields(graph: Graph, weighted: Float64) -> Float64:
    """Return the (leaves, sites, 2) fields of (leaves, sites) weighted assignments."""
    if weighted.shape[1] != len(graph):  # the kernel checks no bounds
        raise ValueError(f"assignments must cover the graph's {len(graph)} sites")
    fields = np.zeros((*weighted.shape, 2))
    _fill_fields(graph.starts, graph.neighbours, graph.dissimilarities, weighted, fields)
    return fields


@kernel("void(i4[::1], i4[::1], f4[::1], f8[:, ::1], f8[:, :, ::1])")
def _fill_fields(
    starts: Int32, neighbours: Int32, dissimilarities: Float32, weighted: Float64, fields: Float64
) -> None:
    for leaf in range(len(weighted)):
        for site in range(weighted.shape[1]):
            if weighted[leaf, site] != 0:
                _pass_on(starts, neighbours, dissimilarities, fields, leaf, site, weighted[leaf, site])


@callee
def _pass_on(
    starts: Int32, neighbours: Int32, dissimilarities: Float32, fields: Float64, leaf: int, site: int, change: float
) -> None:
    for entry in range(np.uint32(starts[site]), np.uint32(starts[site + 1])):
        other, dissimilarity = np.uint32(neighbours[entry]), dissimilarities[entry]  # unsigned: no test for negatives
        fields[leaf, other, 0] += change
        fields[leaf, other, 1] += change * dissimilarity


def update_sites(
    graph: Graph,
    tree: Tree,
    weights: Float64,
    inner_pairs: Float64,
    assignments: Float32,
    fields: Float64,
    sums: Float64,
    temperature: float,
    steps: int,
) -> None:
    """Set each site's ⟨M_iν⟩ in turn by eq. 8, rounded to multiples of 1 / `steps`. `fields` and `sums` follow."""
    leaves, nodes = len(tree.leaf_nodes), len(tree.parents)
    if assignments.shape != (leaves, len(graph)) or fields.shape != (leaves, len(graph), 2) or sums.shape != (3, nodes):
        raise ValueError(f"assignments, fields and sums must cover {leaves} leaves and {len(graph)} sites")
    _update_sites(
        graph.starts,
        graph.neighbours,
        graph.dissimilarities,
        tree.leaf_nodes,
        tree.parents,
        tree.weights / temperature,
        weights,
        inner_pairs,
        assignments,
        fields,
        sums,
        steps,
        np.empty((5, nodes)),
    )


@kernel(
    "void(i4[::1], i4[::1], f4[::1], i4[::1], i4[::1], f8[::1], "
    "f8[::1], f8[::1], f4[:, ::1], f8[:, :, ::1], f8[:, ::1], i8, f8[:, ::1])"
)
def _update_sites(
    starts: Int32,
    neighbours: Int32,
    dissimilarities: Float32,
    leaf_nodes: Int32,
    parents: Int32,
    node_weights: Float64,
    weights: Float64,
    inner_pairs: Float64,
    assignments: Float32,
    fields: Float64,
    sums: Float64,
    steps: int,
    scratch: Float64,
) -> None:
    own, links, spans, costs, shares = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for site in range(len(weights)):
        weight = weights[site]
        for leaf, node in enumerate(leaf_nodes):
            own[node], links[node], spans[node] = assignments[leaf, site], fields[leaf, site, 0], fields[leaf, site, 1]
        for node in range(len(parents) - 1, 0, -2):
            parent = parents[node]
            own[parent] = own[node - 1] + own[node]
            links[parent] = links[node - 1] + links[node]
            spans[parent] = spans[node - 1] + spans[node]
        for node in range(len(parents)):
            pairs, total = weight * (2 * links[node] + inner_pairs[site]), weight * 2 * spans[node]
            others = sums[0, node] / weight - own[node]
            pairs_without, total_without = sums[1, node] - own[node] * pairs, sums[2, node] - own[node] * total
            without = _compactness(total_without, pairs_without)
            with_site = _compactness(total_without + total, pairs_without + pairs)
            costs[node] = node_weights[node] * (with_site + (with_site - without) * others)  # eq. 6
        for node in range(1, len(parents)):
            costs[node] += costs[parents[node]]  # at a leaf, ψ / T
        _rounded_gibbs(costs, leaf_nodes, steps, shares)
        for leaf, node in enumerate(leaf_nodes):
            change = weight * (shares[leaf] - assignments[leaf, site])
            if change != 0:
                assignments[leaf, site] = shares[leaf]
                _pass_on(starts, neighbours, dissimilarities, fields, leaf, site, change)
                while node > 0:
                    sums[0, node] += change
                    sums[1, node] += change * (2 * links[node] + inner_pairs[site])
                    sums[2, node] += change * 2 * spans[node]
                    node = parents[node]


@callee
def _compactness(total: float, pairs: float) -> float:
    return total / pairs if pairs > NO_PAIRS else 0.0


@callee
def _rounded_gibbs(costs: Float64, leaf_nodes: Int32, steps: int, shares: Float64) -> None:
    """Eq. 8 in whole steps. The likeliest leaf takes what rounding leaves over."""
    least, best, total, left = np.inf, 0, 0.0, 1.0
    for leaf, node in enumerate(leaf_nodes):
        if costs[node] < least:
            least, best = costs[node], leaf
    reach = math.log(steps)  # a leaf that costs this much more gets less than a step
    for leaf, node in enumerate(leaf_nodes):
        shares[leaf] = math.exp(least - costs[node]) if costs[node] - least < reach else 0.0
        total += shares[leaf]
    for leaf in range(len(leaf_nodes)):
        shares[leaf] = np.floor(shares[leaf] * (steps / total)) / steps
        left -= shares[leaf]
    shares[best] += left
