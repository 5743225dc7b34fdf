"""The sparse, symmetric neighbourhood on which dissimilarities are measured."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from segtool.data.arrays import Float32, Int32
from segtool.data.sites import SiteHistograms
from segtool.errors import SettingsError
from segtool.frozen import frozen
from segtool.numerics.compiler import kernel
from segtool.settings.solvers import HierSettings
from segtool.solvers.hier.dissimilarity import pair_dissimilarities

PAPER_PAIRS = 150  # per site
PAIRS_PER_LEAF = 5  # per site. A site judges a leaf by its neighbours there, and needs about ten of them
FEW_SITES = 1400  # up to here all pairs are affordable, and leave nothing to chance
MOST_AUTO_PAIRS = 4_000_000  # about 110 MB
MOST_PAIRS = 50_000_000  # about 1.4 GB while the graph is built; the paper has 614,400


@frozen
class Graph:
    """Each site's neighbours, as compressed rows. Every pair is listed at both of its sites."""

    starts: Int32  # (sites + 1,): site i's entries are starts[i] to starts[i + 1]
    neighbours: Int32  # (2 * pairs,)
    dissimilarities: Float32  # (2 * pairs,), D_ij

    def __len__(self) -> int:
        return len(self.starts) - 1


def neighbour_graph(
    sites: SiteHistograms, adjacent: Int32, settings: HierSettings, rng: np.random.Generator, leaves: int
) -> Graph:
    """Link the (pairs, 2) `adjacent` sites, each pair given once, and random others. A few sites are all linked."""
    per_site = settings.pairs_per_site
    if per_site == "auto":
        per_site = max(PAPER_PAIRS, min(PAIRS_PER_LEAF * leaves, MOST_AUTO_PAIRS // len(sites)))
        per_site = len(sites) if len(sites) <= FEW_SITES else per_site
    pairs = _choose_pairs(len(sites), adjacent, per_site, rng)
    graph = Graph(np.zeros(len(sites) + 1, np.int32), np.empty(pairs.size, np.int32), np.empty(pairs.size, np.float32))
    _fill_rows(pairs, pair_dissimilarities(sites, pairs), graph.starts, graph.neighbours, graph.dissimilarities)
    return graph


@kernel("void(i4[:, ::1], f4[::1], i4[::1], i4[::1], f4[::1])")
def _fill_rows(pairs: Int32, values: Float32, starts: Int32, neighbours: Int32, dissimilarities: Float32) -> None:
    for pair in range(len(pairs)):
        for side in range(2):
            starts[pairs[pair, side]] += 1
    for site in range(1, len(starts)):
        starts[site] += starts[site - 1]
    for pair in range(len(pairs)):  # each row fills from its end, which leaves `starts` at its start
        for side in range(2):
            entry = starts[pairs[pair, side]] - 1
            starts[pairs[pair, side]] = entry
            neighbours[entry], dissimilarities[entry] = pairs[pair, 1 - side], values[pair]


def _choose_pairs(n_sites: int, adjacent: Int32, per_site: int, rng: np.random.Generator) -> Int32:
    """Seat the sites around a ring in random order, and pair each with those at `per_site` random distances ahead.

    No pair comes twice and every site gets equally many, without any sorting.
    """
    if n_sites * min(per_site, n_sites // 2) > MOST_PAIRS:
        raise SettingsError(
            f"hier.pairs_per_site: {per_site} pairs for each of {n_sites:,} sites are more than {MOST_PAIRS:,}; "
            f"use at most {MOST_PAIRS // n_sites}"
        )
    if per_site >= n_sites // 2:
        return np.column_stack(np.triu_indices(n_sites, 1)).astype(np.int32)
    ring = rng.permutation(n_sites).astype(np.int32)
    distances = 1 + rng.choice((n_sites - 1) // 2, per_site, replace=False)
    apart = np.abs(np.diff(np.argsort(ring)[adjacent])).ravel()
    missing = adjacent[~np.isin(np.minimum(apart, n_sites - apart), distances)]
    pairs = np.empty((len(missing) + n_sites * per_site, 2), np.int32)
    pairs[: len(missing)] = missing
    drawn = pairs[len(missing) :].reshape(n_sites, per_site, 2)
    drawn[..., 0] = ring[:, None]
    drawn[..., 1] = sliding_window_view(np.tile(ring, 2), n_sites)[distances].T
    return pairs
