"""What both solvers promise, since they follow one schedule."""

from dataclasses import replace

import numpy as np
import pytest

from segtool.data.sites import Binning
from segtool.settings.solvers import AnnealSettings
from segtool.solvers.schedule import _without_empty_classes
from tests.reference.sites import drawn_sites, make_sites, random_sites, same_partition, solve_hier, solve_pdc


@pytest.fixture(params=[solve_pdc, solve_hier])
def solve(request):
    return request.param


def assert_has_classes(solution, k):
    assert sorted(set(solution.labels)) == list(range(k))
    assert len(solution.table) == len(solution.offsets) == k
    assert np.isfinite(solution.table).all()
    assert np.isfinite(solution.offsets).all()
    assert np.isfinite(solution.trace.free_energies).all()


@pytest.mark.parametrize("seed", range(5))
def test_classes_of_very_different_sizes_are_all_found(solve, seed):
    rng = np.random.default_rng(seed)
    sites, truth = drawn_sites(rng, rng.dirichlet(np.full(8, 2), (7, 6)), [120, 60, 40, 30, 20, 10, 6])
    assert same_partition(solve(sites, 7, seed).labels, truth)


@pytest.mark.parametrize("seed", range(40))
def test_there_are_k_classes_or_as_many_as_distinct_sites(solve, seed):
    rng = np.random.default_rng(seed)
    distinct, k, channels, bins = rng.integers([1, 1, 1, 2], [30, 35, 5, 12])
    kinds = np.unique(rng.multinomial(50, rng.dirichlet(np.full(bins, 0.3), (distinct, channels))) / 50, axis=0)
    frequencies = np.repeat(kinds, rng.integers(1, 4, len(kinds)), 0)
    sites = make_sites(frequencies, rng.lognormal(0, 3, len(frequencies)), observations=rng.choice([1, 1000]))
    assert_has_classes(solve(sites, k, seed), min(k, len(kinds)))


@pytest.mark.parametrize(("count", "k"), [(1, 1), (1, 5), (400, 5)])
def test_identical_sites_make_one_class(solve, count, k):
    assert_has_classes(solve(make_sites(np.full((count, 2, 3), 1 / 3)), k), 1)


def test_sites_that_barely_differ_are_still_told_apart(solve):
    frequencies = np.full((6, 2, 4), 0.25)
    frequencies[3:, 0] += [1e-4, -1e-4, 0, 0]
    assert same_partition(solve(make_sites(frequencies), 2).labels, [0, 0, 0, 1, 1, 1])


def test_long_cooling_stops_short_of_temperature_zero(solve):
    schedule = AnnealSettings(cooling=0.05, sweeps=1, final_steps=300)
    assert_has_classes(solve(random_sites(np.random.default_rng(0), 30), 4, 0, schedule), 4)


def test_the_largest_k_is_reached(solve):
    assert_has_classes(solve(random_sites(np.random.default_rng(0), 600), 255), 255)


def test_constant_channels_and_equal_edges_do_no_harm(solve):
    rng = np.random.default_rng(0)
    densities = np.zeros((2, 2, 5))
    densities[:, 0, 0] = 1
    densities[:, 1] = [[0.8, 0, 0, 0.1, 0.1], [0.1, 0, 0, 0.2, 0.7]]
    sites, truth = drawn_sites(rng, densities, [20, 20])
    binning = Binning(np.float32([[0, 0, 0, 0], [3, 3, 3, 7]]), np.array([True, False]))
    assert same_partition(solve(replace(sites, binning=binning), 2).labels, truth)


@pytest.mark.parametrize("heavy", [0, 1])
def test_the_heavier_channel_decides(solve, heavy):
    corners = np.array(list(np.ndindex(2, 2)) * 5)
    frequencies = np.array([[0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.7, 0.1]])[corners]
    sites = make_sites(frequencies, channel_weights=np.where(np.arange(2) == heavy, 1, 0.2))
    assert same_partition(solve(sites, 2).labels, corners[:, heavy])


@pytest.mark.parametrize(("weights", "expected"), [([1, 1, 1], [0, 0, 1]), ([200, 200, 1], [0, 1, 1])])
def test_two_large_regions_are_parted_before_a_speck_gets_a_class(solve, weights, expected):
    sites = make_sites([[[0.2, 0.8]], [[0.4, 0.6]], [[0.9, 0.1]]], weights)
    assert same_partition(solve(sites, 2).labels, expected)


def test_the_same_seed_gives_the_same_result_and_leaves_the_sites_alone(solve):
    sites, untouched = (random_sites(np.random.default_rng(0), 400) for _ in range(2))
    first, second = solve(sites, 9, seed=3), solve(sites, 9, seed=3)
    assert np.array_equal(first.labels, second.labels)
    assert np.array_equal(first.table, second.table)
    assert np.array_equal(sites.frequencies, untouched.frequencies)


def test_the_trace_cools_while_classes_arise_one_at_a_time(solve):
    heard = []
    schedule = AnnealSettings(sweeps=3, split_together=1, final_steps=1)
    trace = solve(random_sites(np.random.default_rng(0), 80), 4, 0, schedule, lambda *step: heard.append(step)).trace
    assert trace.class_counts.tolist() == [2] * 3 + [3] * 3 + [4] * 6
    assert (np.diff(trace.temperatures) <= 0).all()
    assert heard[-1] == ("annealing", 4, 4)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 1, 2], ([0, 1, 2], [0, 0, 1])),  # the youngest class is empty
        ([0, 2, 3], ([0, 1, 2], [0, 0, 1])),  # class 2 takes the place of its origin, and keeps its own child
        ([1, 2, 3], ([0, 1, 2], [0, 0, 1])),  # the root's own class is empty
        ([3], ([0], [0])),
    ],
)
def test_an_empty_class_leaves_the_tree_with_its_last_split(labels, expected):
    labels, origins = _without_empty_classes(np.int32(labels), [0, 0, 1, 2])
    assert (labels.tolist(), origins) == expected
