import numpy as np
import pytest

from segtool.solvers.pdc.alphabet import STRAY_SHARE, adapt_means, fit_alphabet, make_alphabet, mean_gradient
from segtool.solvers.pdc.weights import improve_weights
from tests.reference import pdc as literal
from tests.reference.sites import even_binning

BINNING = even_binning(2, 12)


def random_model(seed):
    rng = np.random.default_rng(seed)
    alphabet = make_alphabet(BINNING, rng.random((2, 4)), rng.uniform(0.05, 0.25, (2, 4)))
    return alphabet, rng.dirichlet(np.ones(4), (3, 2)), rng.dirichlet(np.ones(12), (3, 2))


@pytest.mark.parametrize("seed", range(3))
def test_masses_are_the_integrals_of_wrapped_and_unbounded_gaussians(seed):
    alphabet = random_model(seed)[0]
    expected = literal.bin_masses(BINNING, alphabet.means, alphabet.deviations)
    assert alphabet.masses == pytest.approx(expected, abs=STRAY_SHARE)
    assert alphabet.masses.sum(2) == pytest.approx(1, abs=1e-4)


def test_equation_10_is_the_derivative_of_the_log_likelihood():
    alphabet, weights, counts = random_model(0)
    for index in np.ndindex(2, 4):
        nudge = np.zeros((2, 4))
        nudge[index] = 1e-6
        above, below = (make_alphabet(BINNING, alphabet.means + n, alphabet.deviations).masses for n in (nudge, -nudge))
        slope = (literal.log_likelihood(weights, counts, above) - literal.log_likelihood(weights, counts, below)) / 2e-6
        assert mean_gradient(alphabet, weights, counts)[index] == pytest.approx(slope, abs=1e-5)


def test_deviation_slopes_are_the_derivatives_of_the_masses():
    alphabet = random_model(0)[0]
    wider = make_alphabet(BINNING, alphabet.means, alphabet.deviations + 1e-7)
    assert alphabet.deviation_slopes == pytest.approx((wider.masses - alphabet.masses) / 1e-7, abs=1e-4)


def test_adapted_means_reach_the_true_ones_even_across_the_end_of_the_circle():
    deviations, weights = np.full((2, 2), 0.08), np.float32([[[0.8, 0.2]] * 2, [[0.1, 0.9]] * 2])
    true = make_alphabet(BINNING, np.array([[0.97, 0.5], [0.3, 0.7]]), deviations)
    counts = np.einsum("kcl,clj->kcj", weights, true.masses)
    alphabet, likelihoods = make_alphabet(BINNING, true.means + 0.08, deviations), []
    for _ in range(15):
        alphabet = adapt_means(alphabet, weights, counts)
        likelihoods.append(literal.log_likelihood(weights, counts, alphabet.masses))
    assert (np.diff(likelihoods) >= -1e-12).all()
    assert alphabet.means == pytest.approx(true.means, abs=1e-3)


def test_the_mixture_fit_draws_the_letters_to_the_modes_of_the_data():
    true = make_alphabet(BINNING, np.array([[0.3, 0.8]] * 2), np.full((2, 2), 0.07))
    pooled = true.masses.mean(1).astype("f4")
    alphabet = fit_alphabet(BINNING, pooled, 2)
    assert alphabet.means == pytest.approx(true.means, abs=0.01)
    assert alphabet.deviations == pytest.approx(true.deviations, abs=0.03)
    weights = improve_weights(np.full((1, 2, 2), 0.5, "f4"), pooled[None], alphabet.masses, 3)
    assert weights == pytest.approx(0.5, abs=0.02)
