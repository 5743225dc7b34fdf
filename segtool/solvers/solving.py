"""The one place that chooses between the two solvers."""

import numpy as np

from segtool.data.arrays import Float64, Int32
from segtool.data.model import Method
from segtool.data.progress import Progress
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution
from segtool.frozen import frozen
from segtool.settings.root import Settings
from segtool.solvers.hier.annealing import grow_tree
from segtool.solvers.hier.cost import level_costs
from segtool.solvers.hier.graph import Graph, neighbour_graph
from segtool.solvers.pdc.annealing import anneal

RUNNERS_UP = 3  # other likely k that a model keeps


@frozen
class Solved:
    """A solver's classes, and for Hier the graph on which any other tree over the same sites can be costed."""

    sites: SiteHistograms
    solution: Solution
    graph: Graph | None

    def costs(self, site_leaves: Int32, ancestors: Int32) -> Float64 | None:
        """Return the cost of each level of a tree by eq. 3, or None for PDC."""
        return None if self.graph is None else level_costs(self.graph, self.sites.weights, site_leaves, ancestors)


def solve(
    sites: SiteHistograms,
    adjacent: Int32,
    count: int,
    method: Method,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Solved:
    """Anneal to `count` classes. `adjacent` lists each pair of touching sites once."""
    if method == "pdc":
        return Solved(sites, anneal(sites, count, settings.pdc, settings.anneal, progress), None)
    graph = neighbour_graph(sites, adjacent, settings.hier, rng, count)
    return Solved(sites, grow_tree(sites, graph, count, settings.hier, settings.anneal, progress), graph)


def leaves_wanted(method: Method, settings: Settings) -> int:
    """Return the fewest classes that the finest level must have."""
    return max(1 if settings.k == "auto" else settings.k, settings.hier.max_k if method == "hier" else 1)
