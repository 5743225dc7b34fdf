import cv2
import numpy as np
import pytest

from segtool.features.lab import BATCH, lab_planes


def lab_of(rgb):
    return 100 * np.stack(lab_planes(rgb), axis=-1)


@pytest.mark.parametrize("shape", [(1, 1), (1, BATCH), (601, 503)])
def test_it_gives_what_opencv_gives(shape):
    rgb = np.random.default_rng(0).uniform(-0.1, 1.1, (*shape, 3)).astype(np.float32)
    expected = cv2.split(cv2.cvtColor(rgb.clip(0, 1), cv2.COLOR_RGB2Lab) * np.float32(0.01))
    assert np.array_equal(lab_planes(rgb), expected)


def test_black_white_and_the_primaries_have_their_published_values():
    rgb = np.float32([[[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]])
    expected = [[0, 0, 0], [100, 0, 0], [53.24, 80.09, 67.2], [87.73, -86.18, 83.18], [32.3, 79.19, -107.86]]
    assert np.allclose(lab_of(rgb)[0], expected, atol=0.03)


def test_values_that_are_not_finite_stay_within_the_table():
    rgb = np.float32([[[np.nan] * 3, [-np.inf] * 3, [np.inf] * 3]])
    assert np.allclose(lab_of(rgb)[0, :, 0], [0, 0, 100])


def test_other_numbers_of_bands_are_refused():
    with pytest.raises(ValueError, match="shape"):
        lab_planes(np.zeros((3, 3, 2), np.float32))
