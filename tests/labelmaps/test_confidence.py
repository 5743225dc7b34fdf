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
