"""Hierarchical pairwise clustering: mean-field annealing of eq. 4, on a tree that grows at the phase transitions."""

import numpy as np

from segtool.data.arrays import Float32, Float64, Int32
from segtool.data.progress import Progress
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution
from segtool.settings.solvers import AnnealSettings, HierSettings
from segtool.solvers.hier.cost import class_costs, class_sums, hard_leaf_sums, inner_pairs, leaf_sums
from segtool.solvers.hier.graph import Graph
from segtool.solvers.hier.mean_field import neighbour_fields, update_sites
from segtool.solvers.hier.tree import ancestor_table, best_splits_first, make_tree
from segtool.solvers.schedule import cool

EMPTY_BIN = np.float32(1e-4)  # the frequency that a leaf's table assumes for a bin that it never saw


def grow_tree(
    sites: SiteHistograms,
    graph: Graph,
    leaves: int,
    hier: HierSettings,
    schedule: AnnealSettings,
    progress: Progress,
) -> Solution:
    """Grow a tree with this many leaves, or as many as there are distinct sites, optimising all its levels together.

    The paper has no model of a leaf, so the table is the log of its mean histogram.
    """
    level_weights = np.arange(1.0, leaves + 1) ** hier.level_exponent
    system = HierSystem(graph, sites.weights, level_weights, 2**hier.precision)
    annealed = cool(system, sites, leaves, schedule, progress)
    tree = make_tree(annealed.origins, level_weights)
    between = hard_leaf_sums(graph, sites.weights, annealed.labels, len(annealed.origins))
    renumbered, origins = best_splits_first(tree, class_costs(class_sums(between, tree.members)))
    labels = renumbered[annealed.labels]
    members = (labels == np.arange(len(origins))[:, None]) * sites.weights
    means = (members @ sites.flat / members.sum(1, keepdims=True)).reshape(-1, *sites.frequencies.shape[1:])
    table = np.log(means + EMPTY_BIN) * sites.channel_weights[:, None]
    offsets = np.zeros(len(table), np.float32)
    return Solution(labels, table, offsets, annealed.trace, ancestors=ancestor_table(origins))


class HierSystem:
    """The leaves' soft assignments ⟨M_iν⟩, their tree, and the sums that the mean-field equations keep current."""

    def __init__(self, graph: Graph, weights: Float32, level_weights: Float64, steps: int) -> None:
        """`level_weights[k - 1]` is w(k). Assignments are multiples of 1 / `steps`, which is a power of 2."""
        self.graph, self.weights, self.steps = graph, weights.astype(np.float64), steps
        self.level_weights = level_weights
        self.inner_pairs = inner_pairs(graph, weights)
        self.origins = [0]
        self.assignments = np.ones((1, len(graph)), np.float32)
        self.fields = neighbour_fields(graph, self.weights[None])
        self._list_nodes()

    def critical_temperature(self, variance: float) -> float:
        """Return the temperature at which eq. 8 starts to amplify the newest split, over all its levels."""
        return variance * float(self.level_weights[len(self.origins) - 1 :].sum())

    def split(self, parents: Int32, shares: Float32) -> None:
        """Append a leaf for each parent, with these shares of its assignments."""
        handed = np.round(self.assignments[parents] * shares * self.steps) / self.steps
        handed_fields = neighbour_fields(self.graph, handed * self.weights)
        self.assignments[parents] -= handed
        self.fields[parents] -= handed_fields
        self.assignments = np.concatenate([self.assignments, handed])
        self.fields = np.concatenate([self.fields, handed_fields])
        self.origins += parents.tolist()
        self._list_nodes()

    def sweep(self, temperature: float) -> float:
        """Update each site in turn, and return the free energy per site: eq. 5 under the mean-field approximation."""
        update_sites(
            self.graph,
            self.tree,
            self.weights,
            self.inner_pairs,
            self.assignments,
            self.fields,
            self.sums,
            temperature,
            self.steps,
        )
        logs = np.log(np.maximum(self.assignments, 1 / self.steps))  # 0 log 0 is 0
        entropy = -(self.assignments * logs).sum(0) @ self.weights
        cost = self.tree.weights[1:] @ class_costs(self.sums)[1:]  # eq. 4, which leaves out the root
        return float((cost - temperature * entropy) / self.weights.sum())

    def _list_nodes(self) -> None:
        self.tree = make_tree(self.origins, self.level_weights)
        between = leaf_sums(self.assignments * self.weights, self.fields, self.inner_pairs)
        self.sums = class_sums(between, self.tree.members)
