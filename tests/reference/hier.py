"""The equations of hierarchical pairwise clustering, written literally, on dense matrices."""

import numpy as np


def chi_square(sites, i, j):
    """Eq. 2, summed over the channels."""
    total = 0.0
    for channel, u in np.ndindex(sites.frequencies.shape[1:]):
        first, second = sites.frequencies[[i, j], channel, u].astype(float)
        mean = (first + second) / 2
        total += sites.channel_weights[channel] * (first - mean) ** 2 / mean if mean else 0
    return total


def dense(graph):
    """How often each pair is listed, and its D_ij, as (sites, sites) matrices."""
    linked, dissimilarities = np.zeros((2, len(graph), len(graph)))
    for site in range(len(graph)):
        for entry in range(graph.starts[site], graph.starts[site + 1]):
            linked[site, graph.neighbours[entry]] += 1
            dissimilarities[site, graph.neighbours[entry]] = graph.dissimilarities[entry]
    return linked, dissimilarities


class Problem:
    def __init__(self, graph, weights):
        self.linked, self.dissimilarities = dense(graph)
        self.weights = weights.astype(float)
        density = self.linked.sum() / (len(graph) * (len(graph) - 1))
        self.inner = density * self.weights * (self.weights - self.weights.min())

    def compactness(self, members):
        """C_ν of eq. 3, for one class's M_iν."""
        pairs = self.linked * np.outer(members * self.weights, members * self.weights)
        count = pairs.sum() + members @ self.inner
        return (pairs * self.dissimilarities).sum() / count if count else 0

    def level_cost(self, labels):
        """Eq. 3."""
        return sum(self.weights[labels == label].sum() * self.compactness(labels == label) for label in set(labels))

    def tree_cost(self, leaves, ancestors, level_weights):
        """Eq. 4."""
        return sum(
            level_weights[k - 1] * self.level_cost(ancestors[k - 1][leaves]) for k in range(2, len(ancestors) + 1)
        )

    def partial_costs(self, assignments, site, ancestors, level_weights):
        """ψ_iν for every leaf: eq. 6, summed over the levels, per unit of the site's weight."""
        costs = np.zeros(len(assignments))
        for leaf in range(len(assignments)):
            for k in range(2, len(ancestors) + 1):
                members = assignments[ancestors[k - 1] == ancestors[k - 1, leaf]].sum(0)
                members[site] = 1
                with_site = self.compactness(members)
                members[site] = 0
                others = members @ self.weights / self.weights[site]
                costs[leaf] += level_weights[k - 1] * (with_site + (with_site - self.compactness(members)) * others)
        return costs

    def sweep(self, assignments, ancestors, level_weights, temperature):
        """Eq. 8, one site at a time."""
        assignments = assignments.astype(float)
        for site in range(assignments.shape[1]):
            weights = np.exp(-self.partial_costs(assignments, site, ancestors, level_weights) / temperature)
            assignments[:, site] = weights / weights.sum()
        return assignments


def cheapest_level(costs, complexity_weight):
    return 1 + int(np.argmin(costs + complexity_weight * np.log(np.arange(1, len(costs) + 1))))
