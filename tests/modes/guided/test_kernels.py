import numpy as np
import pytest

from segtool.modes.guided.measures import octave_means, shares_above
from segtool.modes.guided.pixels import label_pixels
from segtool.modes.guided.ridge import CHUNK, fit_ridge, predict
from segtool.modes.guided.spreading import colour_steps, spread
from tests.reference import guided as reference


def drawn(seed, *shape):
    return np.random.default_rng(seed).random(shape, np.float32)


@pytest.mark.parametrize(("shape", "passes"), [((9, 13), 3), ((3, 20), 5), ((1, 1), 2), ((17, 2), 4)])
def test_spreading_equals_its_twin(shape, passes):
    planes, steps = drawn(0, 2, *shape), colour_steps(drawn(1, 3, *shape), drawn(2, *shape) - 0.1)
    assert np.allclose(spread(planes, steps, 0.7, passes), reference.spread(planes, steps, 0.7, passes), atol=1e-5)


def test_nothing_spreads_from_a_cell_without_data():
    cover, planes = np.ones((8, 8), np.float32), np.zeros((1, 8, 8), np.float32)
    cover[3, 4], planes[0, 3, 4] = 0, 1000
    assert np.array_equal(spread(planes, colour_steps(np.zeros_like(planes), cover), 1, 3), planes)


def test_the_ridge_predicts_as_its_twin_does_and_leaves_groups_out():
    exemplars, targets, ridges, starts = (
        drawn(0, 5, 30) * 3,
        drawn(1, 30, 3),
        drawn(2, 30) + 0.1,
        np.array([0, 1, 12, 30]),
    )
    coefficients, left_out = fit_ridge(exemplars, targets, ridges, starts, 0.8)
    points = drawn(3, 5, 3, CHUNK // 2) * 3
    expected = reference.ridge_prediction(exemplars, targets, ridges, points.reshape(5, -1), 0.8)
    assert np.allclose(
        predict(exemplars, coefficients, [points[:2], points[2:]], 0.8).reshape(3, -1).T, expected, atol=1e-4
    )
    for group in np.split(np.arange(30), starts[1:-1]):
        kept = np.setdiff1d(np.arange(30), group)
        refitted = reference.ridge_prediction(exemplars[:, kept], targets[kept], ridges[kept], exemplars[:, group], 0.8)
        assert np.allclose(left_out[group], refitted, atol=1e-4)


@pytest.mark.parametrize("side", [1, 2, 4])
def test_the_means_of_an_octave_equal_their_twin(side):
    gabor, light = drawn(0, 4, 8, 20), drawn(1, 8, 20)
    assert np.allclose(octave_means(list(gabor), light, side), reference.octave_means(gabor, light, side), atol=1e-5)


@pytest.mark.parametrize("side", [2, 4])
def test_shares_above_levels_are_exact(side):
    plane, levels = drawn(0, 8, 12), np.float32([0.2, 0.7])
    expected = (plane > levels[:, None, None]).reshape(2, -1, side, 12 // side, side).mean((2, 4))
    assert np.array_equal(shares_above(plane, levels, side), expected)


def test_pixels_are_labelled_as_by_their_twin():
    given = drawn(0, 3, 4, 5), drawn(1, 4, 5), drawn(2, 2, 4, 5) * 3, drawn(3, 2, 16, 20) * 3
    assert np.array_equal(label_pixels(*given), reference.label_pixels(*given))
