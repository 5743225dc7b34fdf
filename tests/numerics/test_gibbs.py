import numpy as np
import pytest
from scipy import special

from segtool.numerics.gibbs import gibbs_weights


def test_weights_and_log_sums_are_those_of_the_softmax():
    scores = np.random.default_rng(0).normal(500, 3, (5, 7, 9)).astype("f4")
    weights = scores.copy()
    assert gibbs_weights(weights) == pytest.approx(special.logsumexp(scores, 0), rel=1e-6)
    assert weights == pytest.approx(special.softmax(scores, 0), abs=1e-6)


def test_hopeless_classes_keep_a_weight_that_is_not_denormal():
    weights = np.float32([[0], [-95], [-np.inf]])
    gibbs_weights(weights)
    assert weights.min() > np.finfo("f4").tiny
    assert weights[0] == 1


def test_a_class_far_ahead_of_the_others_does_not_overflow():
    scores = np.eye(4, dtype="f4") * 1000
    assert gibbs_weights(scores) == pytest.approx([1000] * 4)
    assert scores == pytest.approx(np.eye(4))
