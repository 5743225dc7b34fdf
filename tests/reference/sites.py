"""Made-up sites for the solvers' tests, and both solvers behind one call."""

import numpy as np

from segtool.data.progress import silent
from segtool.data.sites import Binning, SiteHistograms
from segtool.settings.solvers import AnnealSettings, HierSettings, PdcSettings
from segtool.solvers.hier.annealing import grow_tree
from segtool.solvers.hier.graph import neighbour_graph
from segtool.solvers.pdc.annealing import anneal

NO_ADJACENT = np.empty((0, 2), np.int32)


def even_binning(channels, bins):
    """Equal bins on 0..1. The first channel is circular."""
    return Binning(np.tile(np.arange(1, bins, dtype="f4") / bins, (channels, 1)), np.arange(channels) == 0)


def make_sites(frequencies, weights=None, channel_weights=None, observations=400):
    count, channels, bins = np.shape(frequencies)
    weights = np.ones(count) if weights is None else np.divide(weights, np.mean(weights))
    return SiteHistograms(
        np.array(frequencies, "f4"),
        weights.astype("f4"),
        np.array([1] * channels if channel_weights is None else channel_weights, "f4"),
        observations,
        even_binning(channels, bins),
    )


def random_sites(rng, count, channels=3, bins=6):
    """Unrelated histograms, with unequal site and channel weights."""
    frequencies = rng.dirichlet(np.ones(bins), (count, channels))
    return make_sites(frequencies, rng.lognormal(size=count), rng.uniform(0.5, 2, channels))


def drawn_sites(rng, densities, sizes, observations=400):
    """Sites drawn from (classes, channels, bins) densities, in random order, and their true classes."""
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    frequencies = rng.multinomial(observations, densities[truth]) / observations
    return make_sites(frequencies, observations=observations), truth


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def solve_pdc(sites, k, seed=0, schedule=None, progress=silent, **settings):
    """PDC draws nothing at random. It takes a seed only so that a test can call either solver."""
    return anneal(sites, k, PdcSettings(**settings), schedule or AnnealSettings(), progress)


def solve_hier(sites, k, seed=0, schedule=None, progress=silent, **settings):
    rng, hier = np.random.default_rng(seed), HierSettings(**settings)
    graph = neighbour_graph(sites, NO_ADJACENT, hier, rng, k)
    return grow_tree(sites, graph, k, hier, schedule or AnnealSettings(), progress)
