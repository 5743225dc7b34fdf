import numpy as np
import pytest

from segtool.modes.phases.mixtures import fit_mixture
from segtool.modes.phases.sites import find_sites, squared_slopes
from segtool.modes.phases.unmixing import Strengths, likeliest, unmix
from tests.reference import phases as literal

SHAPES = [(1, 1, 1), (1, 2, 40), (2, 37, 1), (3, 13, 35)]  # planes, rows, cols


@pytest.mark.parametrize("shape", SHAPES)
def test_slopes_are_the_literal_ones(shape):
    planes = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    assert squared_slopes(planes) == pytest.approx(literal.squared_slopes(planes.transpose(1, 2, 0)), abs=1e-5)


@pytest.mark.parametrize("planes", [1, 3])
def test_a_mixture_is_the_literal_one(planes):
    rng = np.random.default_rng(0)
    image = (rng.normal(size=(planes, 40, 40)) + np.arange(40) // 14).astype(np.float32)
    sites, tones, priors = find_sites([image], [None], rng), rng.normal(1, 0.6, (3, planes)), np.array([0.2, 0.3, 0.5])
    found = fit_mixture(sites, tones, priors, 1.0, np.eye(planes))
    tones, variance, memberships = literal.mixture(sites, tones, priors, 1.0)
    assert found.tones == pytest.approx(tones, abs=1e-3)
    assert found.variance == pytest.approx(variance, rel=1e-3)
    assert pytest.approx(memberships, abs=1e-3) == found.memberships.T


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("valid_share", [1, 0.7])
def test_unmixing_is_the_literal_one(shape, valid_share):
    rng = np.random.default_rng(1)
    image, tones = rng.normal(0, 2, shape).astype(np.float32), rng.normal(0, 2, (4, shape[0]))
    valid, credits = rng.random(shape[1:]) < valid_share, rng.normal(size=4)
    strengths = Strengths(0.5, 1.3, first_variance=3, step=2, variance=2.5, edge_variance=0.3, prior=4)
    shares = unmix(image, valid, tones, credits, strengths)
    expected = literal.unmixed(image.transpose(1, 2, 0), valid, tones, credits, strengths)
    assert shares.transpose(1, 2, 0) == pytest.approx(expected, abs=2e-3)
    assert np.array_equal(likeliest(shares), shares.argmax(axis=0))


def test_unmixing_refuses_tones_of_other_planes():
    with pytest.raises(ValueError, match="must agree"):
        unmix(np.zeros((2, 4, 4), np.float32), None, np.zeros((3, 1)), np.zeros(3), Strengths(*[1.0] * 7))
