import numpy as np
import pytest

from segtool.labelmaps.lattice import best_classes, interior, renumber, restore
from segtool.numerics.repeating import repeat
from tests.reference import refine as literal
from tests.reference.refine import patchwork


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 1, 70), (5, 13, 17), (255, 13, 17)])
def test_the_best_class_is_the_first_with_the_highest_score(shape):
    rng = np.random.default_rng(0)
    scores, valid = rng.integers(-shape[0] - 1, 0, shape).astype("f4"), rng.random(shape[1:]) > 0.2
    scores[rng.random(shape) < 0.2] = -np.inf
    assert np.array_equal(best_classes(scores, valid), (scores.argmax(0) + 1) * valid)


@pytest.mark.parametrize("shape", [(1, 30), (30, 1), (13, 17)])
def test_interior_cells_touch_no_other_class_but_may_touch_no_data(shape):
    labels = np.uint8([0, 1, 2, 254, 255])[patchwork(0, shape, 4)]
    labels[::5, ::4] = 0
    assert np.array_equal(interior(labels), literal.interior(labels))


def test_renumbering_closes_gaps_and_keeps_the_order():
    assert renumber(np.uint8([[255, 0, 3, 7, 3]])).tolist() == [[3, 0, 1, 2, 1]]
    assert renumber(np.uint8([[9, 4]])).tolist() == [[2, 1]]


def test_only_needed_classes_are_restored():
    assert restore(np.uint8([[1, 1, 1, 1]]), np.uint8([[1, 2, 3, 3]]), [1, 3]).tolist() == [[1, 1, 3, 3]]


def test_a_class_that_a_restored_one_covers_is_restored_too():
    assert restore(np.uint8([[1, 1, 1, 2]]), np.uint8([[1, 1, 2, 3]]), [1, 2, 3]).tolist() == [[1, 1, 2, 3]]


@pytest.mark.parametrize("times", [2, 3, 7, 8, 31])
def test_a_repeated_cell_covers_exactly_its_own_pixels(times):
    cells, shape = (
        np.random.default_rng(0).integers(256, size=(3, 301), dtype=np.uint8),
        (3 * times - 1, 300 * times + 1),
    )
    rows, cols = np.indices(shape)
    assert np.array_equal(repeat(cells, times, shape), cells[rows // times, cols // times])
