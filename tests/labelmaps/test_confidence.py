import numpy as np
import pytest

from segtool.labelmaps.confidence import CONFIDENCE_CELL, support
from tests.reference import refine as literal
from tests.reference.refine import patchwork


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (48, 64), (45, 71)])
def test_support_agrees_with_its_literal_twin_and_is_0_only_without_data(shape):
    labels = patchwork(0, shape, 3)
    cells = labels[::CONFIDENCE_CELL, ::CONFIDENCE_CELL].shape
    scores = np.random.default_rng(0).normal(size=(3, *cells)).astype("f4")
    found = support(labels, scores)
    assert np.allclose(found, literal.support(labels, scores), rtol=0, atol=0.51)
    assert np.array_equal(found > 0, labels > 0)


@pytest.mark.parametrize(("lead", "low", "high"), [(0, 0, 0.2), (1, 0.15, 0.4), (20, 0.9, 1)])
def test_clean_regions_are_only_as_sure_as_their_classes_are_apart(lead, low, high):
    labels = np.uint8(np.indices((256, 512))[1] // 256 + 1)
    own = labels[::CONFIDENCE_CELL, ::CONFIDENCE_CELL]
    scores = lead * np.float32([own == 1, own == 2]) + np.random.default_rng(0).normal(size=(2, *own.shape))
    assert low < support(labels, scores.astype("f4")).mean() / 255 < high


def test_a_single_class_is_sure():
    assert (support(np.ones((20, 20), np.uint8), np.zeros((1, 3, 3), np.float32)) == 255).all()
