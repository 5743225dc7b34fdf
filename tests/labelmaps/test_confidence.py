import numpy as np
import pytest

import segtool
from benchmarks.mosaics import load_plates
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


def test_one_texture_that_is_cut_in_two_gets_far_less_confidence_than_two_textures():
    brick, grass, _ = load_plates()
    one, two = (
        segtool.segment_pdc(np.hstack([grass[:256, :160], other[:256, 160:320]]), 2, mode="textures")
        for other in (grass, brick)
    )
    assert one.confidence.mean() < 0.65 and two.confidence.mean() > 0.9


def test_a_single_class_is_sure():
    assert (support(np.ones((20, 20), np.uint8), np.zeros((1, 3, 3), np.float32)) == 255).all()
