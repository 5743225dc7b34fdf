import math

import numpy as np
import pytest

from segtool.data.hierarchy import StableLevel
from segtool.settings.solvers import HierSettings
from segtool.solvers.hier.cost import level_costs
from segtool.solvers.hier.graph import neighbour_graph
from segtool.solvers.hier.validation import stable_levels
from tests.reference.hier import cheapest_level
from tests.reference.sites import NO_ADJACENT, drawn_sites, solve_hier


@pytest.mark.parametrize("seed", range(8))
def test_lambda_ranges_equal_those_of_a_fine_scan(seed):
    rng = np.random.default_rng(seed)
    costs = 3 / np.sqrt(np.arange(1, 25)) + rng.normal(0, 0.03, 24)  # the noise makes some levels cost more
    levels = stable_levels(costs)
    for weight in np.geomspace(1e-4, 10, 1500):
        winners = [level.k for level in levels if level.lambda_low <= weight < level.lambda_high]
        assert winners == [cheapest_level(costs, weight)]


def test_levels_are_ranked_by_their_range_and_open_ranges_come_last():
    slopes = [8, 4, 0.5, 0.1]
    levels = stable_levels(10 - np.r_[0, np.cumsum(slopes * np.diff(np.log([1, 2, 3, 4, 5])))])
    assert [level.k for level in levels] == [3, 4, 2, 1, 5]
    assert [level.stability for level in levels] == pytest.approx([math.log(8), math.log(5), math.log(2), None, None])


@pytest.mark.parametrize("costs", [[0.0], [0.0, 0.0, 0.0], [1.0, 2.0]])
def test_one_class_always_wins_where_splitting_gains_nothing(costs):
    assert stable_levels(np.array(costs)) == (StableLevel(1, 0, math.inf, None),)


def test_the_true_number_of_classes_is_the_most_stable():
    rng = np.random.default_rng(0)
    sites, _ = drawn_sites(rng, rng.dirichlet(np.ones(8), (5, 6)), [50] * 5)
    solution, graph = solve_hier(sites, 12), neighbour_graph(sites, NO_ADJACENT, HierSettings(), rng, 24)
    assert stable_levels(level_costs(graph, sites.weights, solution.labels, solution.ancestors))[0].k == 5
