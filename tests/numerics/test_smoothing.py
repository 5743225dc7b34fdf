import numpy as np
import pytest

from segtool.numerics.smoothing import box_taps, gaussian_taps, smooth
from tests.reference import features as literal


@pytest.mark.parametrize("shape", [(1, 1), (3, 1, 9), (3, 9, 1), (2, 3, 11, 17)])
@pytest.mark.parametrize("reach", [0, 1, 4, 20])
def test_smoothing_is_a_convolution_with_zeros_outside_each_plane(shape, reach):
    rng = np.random.default_rng(reach)
    planes, taps = rng.random(shape, "f4"), rng.random(reach + 1, "f4")
    given = planes.copy()
    assert smooth(given, taps) == pytest.approx(literal.smooth(planes, taps), rel=1e-5)
    assert np.array_equal(given, planes)


def test_planes_may_have_any_type_and_layout():
    planes, taps = (np.random.default_rng(0).random((9, 7, 2)) > 0.5).T, gaussian_taps(1.0)
    assert smooth(planes, taps) == pytest.approx(literal.smooth(planes, taps), abs=1e-6)


@pytest.mark.parametrize("sigma", [1.0, 1.75, 4.0])
def test_a_gaussian_keeps_the_total_and_spreads_it_by_sigma(sigma):
    taps = gaussian_taps(sigma)
    assert 2 * taps.sum() - taps[0] == pytest.approx(1)
    assert np.sqrt(2 * taps @ np.arange(len(taps)) ** 2) == pytest.approx(sigma, rel=0.05)


@pytest.mark.parametrize(("side", "taps"), [(0.25, [1]), (1, [1]), (2, [1, 0.5]), (3, [1, 1]), (3.5, [1, 1, 0.25])])
def test_a_box_covers_its_outer_cells_in_part(side, taps):
    assert box_taps(side).tolist() == taps
