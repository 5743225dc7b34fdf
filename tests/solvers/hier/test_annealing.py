from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from segtool.settings.solvers import AnnealSettings, HierSettings
from segtool.solvers.hier.annealing import HierSystem
from segtool.solvers.hier.cost import level_costs
from segtool.solvers.hier.graph import neighbour_graph
from segtool.solvers.hier.tree import ancestor_table, best_splits_first, make_tree
from segtool.solvers.transitions import class_spread
from tests.reference import hier as literal
from tests.reference.sites import NO_ADJACENT, drawn_sites, random_sites, same_partition, solve_hier

ORIGINS = [0, 0, 1, 0, 2]
ANCESTORS = ancestor_table(ORIGINS)
LEVEL_WEIGHTS = np.array([9, 0.5, 2, 1, 3])
STEPS, FINE_STEPS = 16, 2**22


def sparse_problem(seed, weighted):
    rng = np.random.default_rng(seed)
    sites = random_sites(rng, 24)
    sites = sites if weighted else replace(sites, weights=np.ones(24, "f4"))
    graph = neighbour_graph(sites, NO_ADJACENT, HierSettings(pairs_per_site=5), rng, 24)
    return rng, graph, sites.weights


def hard_system(graph, weights, leaves, steps):
    system = HierSystem(graph, weights, LEVEL_WEIGHTS, steps)
    for leaf in range(1, 5):
        system.split(np.int32([ORIGINS[leaf]]), np.float32([ANCESTORS[leaf][leaves] == leaf]))
    return system


def test_each_level_splits_one_class_of_the_level_before():
    assert ANCESTORS.tolist() == [[0] * 5, [0, 1, 1, 0, 1], [0, 1, 2, 0, 2], [0, 1, 2, 3, 2], [0, 1, 2, 3, 4]]


def test_splits_are_reordered_by_their_savings_but_never_before_their_parents():
    tree = make_tree(ORIGINS, LEVEL_WEIGHTS)
    assert tree.parents.tolist() == [0, 0, 0, 2, 2, 1, 1, 4, 4]
    renumbered, origins = best_splits_first(tree, np.array([50.0, 5, 21, 0, 20, 0, 0, 0, 0]))  # savings 24, 5, 1, 20
    third, fourth = ancestor_table(origins)[2:4, renumbered]
    assert same_partition(third, [0, 1, 1, 2, 1])
    assert same_partition(fourth, [0, 1, 2, 3, 2])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_partial_costs_of_equation_6_are_the_brute_force_differences_of_equation_4(seed, weighted):
    rng, graph, weights = sparse_problem(seed, weighted)
    leaves, problem = rng.integers(5, size=24), literal.Problem(graph, weights)
    totals = np.array([problem.tree_cost(np.r_[leaf, leaves[1:]], ANCESTORS, LEVEL_WEIGHTS) for leaf in range(5)])
    system = hard_system(graph, weights, leaves, FINE_STEPS)
    temperature = np.ptp(totals) / weights[0]
    system.sweep(temperature)  # the first site is updated while the others are still hard
    partial = -temperature * np.log(system.assignments[:, 0])
    assert partial - partial[0] == pytest.approx((totals - totals[0]) / weights[0], abs=1e-4 * temperature)


@pytest.mark.parametrize("weighted", [False, True])
def test_sweeps_equal_single_site_updates_by_equation_8(weighted):
    rng, graph, weights = sparse_problem(0, weighted)
    system = hard_system(graph, weights, rng.integers(5, size=24), FINE_STEPS)
    for _ in range(2):
        expected = literal.Problem(graph, weights).sweep(system.assignments, ANCESTORS, LEVEL_WEIGHTS, 4)
        system.sweep(4)
        assert system.assignments == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
def test_cold_sweeps_lower_equation_4_and_report_it(weighted):
    rng, graph, weights = sparse_problem(0, weighted)
    leaves, problem = rng.integers(5, size=24), literal.Problem(graph, weights)
    system = hard_system(graph, weights, leaves, STEPS)
    before = problem.tree_cost(leaves, ANCESTORS, LEVEL_WEIGHTS) / 24
    reported = system.sweep(1e-9)
    assert reported == pytest.approx(problem.tree_cost(system.assignments.argmax(0), ANCESTORS, LEVEL_WEIGHTS) / 24)
    assert reported < before


@pytest.mark.parametrize("weighted", [False, True])
def test_level_costs_are_equation_3_even_for_empty_and_single_site_classes(weighted):
    rng, graph, weights = sparse_problem(0, weighted)
    leaves = np.r_[4, rng.integers(3, size=23)].astype(np.int32)
    expected = [literal.Problem(graph, weights).level_cost(level[leaves]) / 24 for level in ANCESTORS]
    assert level_costs(graph, weights, leaves, ANCESTORS) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_free_energy_never_rises_at_a_fixed_temperature(seed):
    rng = np.random.default_rng(seed)
    sites, _ = drawn_sites(rng, rng.dirichlet(np.full(8, 3), (12, 4)), [50] * 12, observations=60)
    trace = solve_hier(sites, 8, seed, AnnealSettings(sweeps=6), precision=22).trace
    fixed = (np.diff(trace.temperatures) == 0) & (np.diff(trace.class_counts) == 0)
    changes = (np.diff(trace.free_energies) / np.abs(trace.free_energies).max())[fixed]
    assert changes.max() < 1e-6  # eq. 7 is the free energy's slope only to first order in one site's share
    assert changes.min() < -1e-3


@pytest.mark.parametrize("seed", range(5))
def test_levels_are_strictly_nested(seed):
    solution = solve_hier(random_sites(np.random.default_rng(seed), 90), 30, seed, pairs_per_site=4)
    levels = solution.ancestors[:, solution.labels]
    for k, (coarse, fine) in enumerate(pairwise(levels), 2):
        assert set(fine) == set(range(k))
        assert len(set(zip(coarse, fine, strict=True))) == k


def test_families_of_textures_part_before_their_members():
    rng = np.random.default_rng(0)
    densities = 0.8 * np.repeat(rng.dirichlet(np.ones(8), (3, 4)), 2, 0) + 0.2 * rng.dirichlet(np.ones(8), (6, 4))
    sites, truth = drawn_sites(rng, densities, [100] * 6, observations=2000)
    solution = solve_hier(sites, 10)
    assert same_partition(solution.ancestors[2, solution.labels], truth // 2)
    assert same_partition(solution.ancestors[5, solution.labels], truth)


def test_sites_can_still_cross_the_first_split_when_the_tree_is_grown():
    rng = np.random.default_rng(0)
    sites, truth = drawn_sites(rng, rng.dirichlet(np.ones(8), (5, 4)), [20] * 5)
    graph = neighbour_graph(sites, NO_ADJACENT, HierSettings(), rng, 24)
    misplaced = truth.copy()
    misplaced[np.flatnonzero(truth == 4)[:3]] = 0
    system = HierSystem(graph, sites.weights, np.ones(5), STEPS)
    for leaf in range(1, 5):
        system.split(np.int32([ORIGINS[leaf]]), np.float32([ANCESTORS[leaf][misplaced] == leaf]))
    system.sweep(0.01)
    assert np.array_equal(system.assignments.argmax(0), truth)


@pytest.mark.parametrize(("ratio", "survives"), [(0.85, True), (1.15, False)])
def test_a_split_survives_only_below_the_estimated_critical_temperature(ratio, survives):
    rng = np.random.default_rng(0)
    sites, truth = drawn_sites(rng, rng.dirichlet(np.full(8, 10), (2, 3)), [400, 400], observations=2000)
    graph = neighbour_graph(sites, NO_ADJACENT, HierSettings(), rng, 24)
    system = HierSystem(graph, sites.weights, LEVEL_WEIGHTS, FINE_STEPS)
    system.split(np.int32([0]), np.float32([0.4 + 0.2 * truth]))
    critical = system.critical_temperature(float(class_spread(sites, np.zeros(800, np.int32), 1).variances[0]))
    for _ in range(30):
        system.sweep(ratio * critical)
    assert (np.abs(system.assignments - 0.5).mean() > 0.1) == survives
