import numpy as np
import pytest

from segtool.solvers.pdc.weights import improve_weights
from tests.reference import pdc as literal


def random_problem(seed):
    rng = np.random.default_rng(seed)
    weights, counts = rng.dirichlet(np.ones(5), (7, 3)), rng.dirichlet(np.ones(9), (7, 3))
    return weights.astype("f4"), counts.astype("f4"), rng.dirichlet(np.ones(9), (3, 5))


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_update_solves_equations_8_and_9_inside_the_interval_and_at_its_end(seed):
    weights, counts, masses = random_problem(seed)
    improved = improve_weights(weights, counts, masses, 1)
    for lane in np.ndindex(7, 3):
        expected = literal.pair_update(weights[lane], counts[lane], masses[lane[1]])
        assert improved[lane] == pytest.approx(expected, abs=1 / 500)
    assert 0 < (improved == 0).sum() < 21


def test_no_update_lowers_the_likelihood_or_leaves_the_simplex():
    weights, counts, masses = random_problem(0)
    results = [improve_weights(weights, counts, masses, updates) for updates in range(20)]
    assert np.diff([literal.log_likelihood(result, counts, masses) for result in results]).min() > -1e-5
    assert np.min(results) >= 0
    assert np.sum(results, 3) == pytest.approx(1, abs=1e-5)


def test_updates_converge_to_the_weights_that_made_the_counts():
    true, _, masses = random_problem(0)
    counts = np.einsum("kcl,clj->kcj", true, masses).astype("f4")
    assert improve_weights(np.full_like(true, 0.2), counts, masses, 200) == pytest.approx(true, abs=0.01)


def test_arrays_that_disagree_are_refused():
    weights, counts, masses = random_problem(0)
    with pytest.raises(ValueError, match="must agree"):
        improve_weights(weights, counts, masses[:, :4], 1)
