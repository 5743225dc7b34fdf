"""Hierarchical pairwise clustering: mean-field annealing of eq. 4, on a tree that grows at the phase transitions."""

import numpy as np

from segtool.data.arrays import Float32, Float64, Int32
from segtool.data.progress import Progress
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution
from segtool.hier.cost import class_costs, class_sums, inner_pairs, leaf_sums
from segtool.hier.graph import Graph
from segtool.hier.mean_field import neighbour_fields, update_sites
from segtool.hier.tree import ancestor_table, make_tree
from segtool.numerics.schedule import cool
from segtool.settings.solvers import AnnealSettings, HierSettings

STEPS = 16  # to which assignments are rounded; a power of 2, so that they add up exactly
EMPTY_BIN = np.float32(1e-4)  # the frequency that a leaf's table assumes for a bin that it never saw


def grow_tree(
    sites: SiteHistograms,
    graph: Graph,
    leaves: int,
    hier: HierSettings,
    schedule: AnnealSettings,
    rng: np.random.Generator,
    progress: Progress,
) -> Solution:
    """Grow a tree with this many leaves, or as many as there are distinct sites, optimising all its levels together.

    The paper has no model of a leaf, so the table is the log of its mean histogram.
    """
    level_weights = np.arange(1.0, leaves + 1) ** hier.level_exponent
    annealed = cool(HierSystem(graph, sites.weights, level_weights, STEPS), sites, leaves, schedule, rng, progress)
    members = (annealed.labels == np.arange(len(annealed.origins))[:, None]) * sites.weights
    means = (members @ sites.flat / members.sum(1, keepdims=True)).reshape(-1, *sites.frequencies.shape[1:])
    table = np.log(means + EMPTY_BIN) * sites.channel_weights[:, None]
    offsets = np.zeros(len(table), np.float32)
    return Solution(annealed.labels, table, offsets, annealed.trace, ancestors=ancestor_table(annealed.origins))


class HierSystem:
    """The leaves' soft assignments ⟨M_iν⟩, their tree, and the sums that the mean-field equations keep current."""

    def __init__(self, graph: Graph, weights: Float32, level_weights: Float64, steps: int) -> None:
        """`level_weights[k - 1]` is w(k). Level 1 costs the same under any assignment, and is left out as in eq. 4."""
        self.graph, self.weights, self.steps = graph, weights.astype(np.float64), steps
        self.level_weights = np.concatenate([[0], level_weights[1:]])
        self.inner_pairs = inner_pairs(graph, weights)
        self.origins = [0]
        self.assignments = np.ones((1, len(graph)), np.float32)
        self.fields = neighbour_fields(graph, self.weights[None])
        self._list_nodes()

    def critical_temperature(self, variance: float) -> float:
        """Return the temperature at which eq. 8 starts to amplify the newest split, on the levels that it counts for."""
        return 2 * variance * float(self.level_weights[len(self.origins) - 1 :].sum())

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
            *(self.graph, self.tree, self.weights, self.inner_pairs),
            *(self.assignments, self.fields, self.sums, temperature, self.steps),
        )
        logs = np.log(np.maximum(self.assignments, 1 / self.steps))  # 0 log 0 is 0
        entropy = -(self.assignments * logs).sum(0) @ self.weights
        return float((self.tree.weights @ class_costs(self.sums) - temperature * entropy) / self.weights.sum())

    def _list_nodes(self) -> None:
        self.tree = make_tree(self.origins, self.level_weights)
        between = leaf_sums(self.assignments * self.weights, self.fields, self.inner_pairs)
        self.sums = class_sums(between, self.tree.members)
