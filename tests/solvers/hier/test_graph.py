import tracemalloc

import numpy as np
import pytest

from segtool.errors import SettingsError
from segtool.settings.solvers import HierSettings
from segtool.solvers.hier.dissimilarity import pair_dissimilarities
from segtool.solvers.hier.graph import neighbour_graph
from tests.reference import hier as literal
from tests.reference.sites import NO_ADJACENT, make_sites, random_sites, solve_hier


def test_dissimilarities_are_equation_2_even_with_bins_empty_at_both_sites():
    rng = np.random.default_rng(0)
    sites = make_sites(rng.multinomial(4, np.full(7, 1 / 7), (9, 3)) / 4, channel_weights=[0.5, 1, 3])
    pairs = np.int32(list(np.ndindex(9, 9)))
    assert pair_dissimilarities(sites, pairs) == pytest.approx([literal.chi_square(sites, *p) for p in pairs], rel=1e-5)


def test_pairs_beyond_the_sites_are_refused():
    with pytest.raises(ValueError, match="the 3 sites"):
        pair_dissimilarities(random_sites(np.random.default_rng(0), 3), np.int32([[0, 3]]))


@pytest.mark.parametrize(("count", "per_site"), [(40, 5), (41, 19), (40, 19)])
def test_the_graph_is_symmetric_and_holds_adjacent_and_random_pairs_once(count, per_site):
    rng = np.random.default_rng(0)
    sites, chain = random_sites(rng, count), np.int32([(site, site + 1) for site in range(count - 1)])
    linked, dissimilarities = literal.dense(
        neighbour_graph(sites, chain, HierSettings(pairs_per_site=per_site), rng, 24)
    )
    assert np.array_equal(linked, linked.T)
    assert linked.max() == 1
    assert not linked.diagonal().any()
    assert linked.diagonal(1).all()
    assert set(linked.sum(0)) <= {2 * per_site + extra for extra in range(3)}
    pairs = np.argwhere(linked).astype(np.int32, order="C")
    assert np.array_equal(dissimilarities[linked > 0], pair_dissimilarities(sites, pairs))


@pytest.mark.parametrize("count", [1, 2, 400])
def test_a_few_sites_are_all_linked(count):
    rng = np.random.default_rng(0)
    graph = neighbour_graph(random_sites(rng, count), NO_ADJACENT, HierSettings(), rng, 24)
    assert np.array_equal(literal.dense(graph)[0], 1 - np.eye(count))


def test_too_many_pairs_are_refused_with_the_way_out():
    sites = make_sites(np.full((50_000, 1, 2), 0.5))
    with pytest.raises(SettingsError, match="use at most 1000"):
        neighbour_graph(sites, NO_ADJACENT, HierSettings(pairs_per_site=2000), np.random.default_rng(0), 24)


def test_memory_and_sweeps_grow_no_faster_than_the_pairs():
    def measure(count, per_site):
        sites = random_sites(np.random.default_rng(0), count)
        tracemalloc.start()
        sweeps = len(solve_hier(sites, 4, pairs_per_site=per_site).trace.temperatures)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / (count * per_site), sweeps

    measure(10, 2)  # loads the kernels
    small = measure(800, 40)
    for large in (measure(8000, 40), measure(800, 320)):
        assert large[0] < 1.1 * small[0]
        assert large[1] <= small[1] + 2


@pytest.mark.parametrize(("leaves", "per_site"), [(2, 150), (24, 150), (80, 400)])
def test_many_leaves_get_more_pairs_than_the_paper_has(leaves, per_site):
    rng = np.random.default_rng(0)
    graph = neighbour_graph(random_sites(rng, 1500), NO_ADJACENT, HierSettings(), rng, leaves)
    assert len(graph.neighbours) == 2 * per_site * 1500
