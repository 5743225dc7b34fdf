import numpy as np
import pytest

from segtool.labelmaps.discriminant import class_moments
from segtool.labelmaps.prior import Potts, mean_field, settle, sharpen
from tests.reference import refine as literal
from tests.reference.features import drawn_cells
from tests.reference.refine import patchwork

HALVES = np.uint8(np.indices((16, 24))[1] // 12 + 1)


def sharpened(cells, labels, least):
    return sharpen(cells, labels, class_moments(cells.matrix, labels, cells.cover), least)


@pytest.mark.parametrize("shape", [(1, 9), (12, 15)])
@pytest.mark.parametrize("prior", [Potts(0, 1.0, 2), Potts(10, 1.2, 1), Potts(4, 1.75, 6)])
def test_mean_field_agrees_with_its_literal_twin(shape, prior):
    labels, evidence = patchwork(0, shape, 3), np.random.default_rng(0).normal(0, 2, (4, *shape)).astype("f4")
    assert np.allclose(mean_field(evidence, labels, prior), literal.mean_field(evidence, labels, prior), atol=1e-3)


def test_a_border_moves_to_the_evidence_but_one_odd_cell_is_outvoted_however_sure():
    scores = np.float32([HALVES == 1, HALVES == 2]) * 20
    scores[1, 8, 4] = 1e6
    start = np.uint8(np.indices(HALVES.shape)[1] >= 11) + 1
    assert np.array_equal(settle(scores, start), HALVES)


def test_cells_without_data_stay_so_and_their_scores_draw_nobody():
    labels = patchwork(1, (14, 17), 3)
    scores = np.random.default_rng(0).normal(0, 3, (3, *labels.shape)).astype("f4")
    settled = settle(scores, labels)
    scores[0, labels == 0] = 1e6
    assert np.array_equal(settle(scores, labels), settled)
    assert np.array_equal(settled > 0, labels > 0)


@pytest.mark.parametrize("seed", range(3))
def test_sharpening_mends_scattered_mistakes(seed):
    rng, truth = np.random.default_rng(seed), patchwork(seed, (24, 30), 3)
    spoilt = np.where(rng.random(truth.shape) < 0.2, rng.integers(1, 4, truth.shape, np.uint8), truth) * (truth > 0)
    assert np.mean(sharpened(drawn_cells(seed, truth), spoilt, 3) != truth) < 0.02 < np.mean(spoilt != truth) / 4


@pytest.mark.parametrize("least", [1, 2, 3, 4, 9])
def test_specks_die_only_while_enough_classes_are_left(least):
    labels = HALVES * 2
    labels[4, 4], labels[10, 18] = 1, 3
    found = np.unique(sharpened(drawn_cells(0, HALVES), labels, least))
    assert found.tolist() == list(range(1, np.clip(least, 2, 4) + 1))
