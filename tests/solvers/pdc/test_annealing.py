import numpy as np
import pytest

from segtool.settings.solvers import AnnealSettings, PdcSettings
from segtool.solvers.pdc.alphabet import bin_probabilities, make_alphabet
from segtool.solvers.pdc.annealing import PdcSystem
from segtool.solvers.transitions import class_spread
from tests.reference import pdc as literal
from tests.reference.sites import drawn_sites, even_binning, random_sites, same_partition, solve_pdc


def test_a_sweep_follows_equations_4_to_7():
    rng = np.random.default_rng(0)
    sites = random_sites(rng, 30)
    system = PdcSystem(sites, PdcSettings(trade_off=7))
    system.split(np.int32([0]), rng.random((1, 30), "f4"))
    system.split(np.int32([1]), rng.random((1, 30), "f4"))
    priors = literal.priors(system.assignments, sites.weights)
    free_energy = system.sweep(1.5)
    scores = literal.site_scores(sites, system.alphabet.masses, system.weights, priors, 7)
    shares = literal.assignments(scores, 1.5)
    assert system.priors == pytest.approx(priors, rel=1e-5)
    assert system.assignments == pytest.approx(shares, abs=1e-4)
    assert free_energy == pytest.approx(literal.free_energy(scores, shares, sites.weights, 1.5), rel=1e-5)


@pytest.mark.parametrize("settings", [{}, {"adapt_means": True, "letters": 3}, {"trade_off": 5, "pair_updates": 1}])
@pytest.mark.parametrize("seed", range(3))
def test_free_energy_never_rises_at_a_fixed_temperature(settings, seed):
    sites = random_sites(np.random.default_rng(seed), 150)
    trace = solve_pdc(sites, 6, seed, AnnealSettings(sweeps=10), **settings).trace
    fixed = (np.diff(trace.temperatures) == 0) & (np.diff(trace.class_counts) == 0)
    changes = (np.diff(trace.free_energies) / np.abs(trace.free_energies[1:]))[fixed]
    assert changes.max() < 2e-6  # float32 rounding
    assert changes.min() < -1e-4


def test_classes_priors_and_mixture_weights_of_model_data_are_recovered():
    rng = np.random.default_rng(0)
    binning = even_binning(3, 24)
    alphabet = make_alphabet(binning, np.tile([0.15, 0.4, 0.6, 0.85], (3, 1)), np.full((3, 4), 0.065))
    weights = rng.dirichlet(np.ones(4), (4, 3))
    densities = bin_probabilities(weights, alphabet.masses)
    sites, truth = drawn_sites(rng, densities / densities.sum(2, keepdims=True), [160, 120, 80, 40])
    solution = solve_pdc(sites, 4, schedule=AnnealSettings(sweeps=8), letters=4, adapt_means=True)
    assert same_partition(solution.labels, truth)
    found = [solution.labels[truth == label][0] for label in range(4)]
    assert solution.mixtures.priors[found] == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=1e-4)
    assert solution.mixtures.weights[found] == pytest.approx(weights, abs=0.03)
    assert solution.mixtures.means == pytest.approx(alphabet.means, abs=0.01)


def test_the_table_gives_each_site_its_own_label():
    sites = random_sites(np.random.default_rng(0), 300)
    solution = solve_pdc(sites, 8)
    scores = np.einsum("icj,kcj->ik", sites.frequencies, solution.table) + solution.offsets
    assert np.array_equal(scores.argmax(1), solution.labels)


@pytest.mark.parametrize(("ratio", "survives"), [(0.85, True), (1.15, False)])
def test_a_split_survives_only_below_the_estimated_critical_temperature(ratio, survives):
    rng = np.random.default_rng(0)
    sites, truth = drawn_sites(rng, rng.dirichlet(np.full(8, 30), (2, 3)), [100, 100], observations=2000)
    system = PdcSystem(sites, PdcSettings(pair_updates=24))
    critical = system.critical_temperature(float(class_spread(sites, np.zeros(200, np.int32), 1).variances[0]))
    system.split(np.int32([0]), np.float32([0.4 + 0.2 * truth]))
    for _ in range(30):
        system.sweep(ratio * critical)
    assert (np.abs(system.assignments - 0.5).mean() > 0.1) == survives
