import numpy as np
import pytest

from segtool.solvers.transitions import RARE_BIN, class_spread
from tests.reference.sites import make_sites, random_sites


def test_spread_is_the_top_eigenpair_of_each_class_in_its_own_metric():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200, dtype=np.int32)
    ends = rng.dirichlet(np.ones(6), (3, 2, 3))[labels]
    along = rng.random((200, 1, 1))
    frequencies = 0.9 * (along * ends[:, 0] + (1 - along) * ends[:, 1]) + 0.1 * rng.dirichlet(np.ones(6), (200, 3))
    sites = make_sites(frequencies, rng.lognormal(size=200), [0.5, 1, 2])
    spread = class_spread(sites, labels, 3)
    for label in range(3):
        flat, weights = sites.flat[labels == label], sites.weights[labels == label]
        mean = np.average(flat, 0, weights)
        residuals = (flat - mean) * np.sqrt(np.repeat(sites.channel_weights, 6) / (mean + RARE_BIN))
        values, vectors = np.linalg.eigh(np.cov(residuals.T, aweights=weights, bias=True))
        assert spread.masses[label] == pytest.approx(weights.sum(), rel=1e-5)
        assert spread.variances[label] == pytest.approx(values[-1], rel=1e-3)
        assert np.abs(spread.positions[labels == label]) == pytest.approx(np.abs(residuals @ vectors[:, -1]), abs=1e-2)


def test_equal_sites_and_empty_classes_have_no_variance_at_all():
    rng = np.random.default_rng(0)
    sites = make_sites(np.repeat(random_sites(rng, 1).frequencies, 5000, 0), rng.lognormal(size=5000))
    assert class_spread(sites, np.zeros(5000, np.int32), 2).variances.tolist() == [0, 0]


def test_labels_beyond_the_classes_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="label below 2"):
        class_spread(random_sites(rng, 3), np.int32([0, 1, 2]), 2)
