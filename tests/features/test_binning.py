import numpy as np
import pytest

from segtool.data.sites import Binning
from segtool.features.binning import OUTLIERS, bin_planes, fit_binning


def edges_for(values, least_range=0, circular=False, bins=8):
    return fit_binning(np.float32([values]), np.float32([least_range]), np.array([circular]), bins).edges[0]


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (37, 45)])
@pytest.mark.parametrize("step", [1, 2, 4])
def test_a_pixel_gets_the_bin_of_the_value_over_it_and_a_value_on_an_edge_the_lower_one(shape, step):
    rng = np.random.default_rng(step)
    edges = np.sort(rng.integers(10, size=(2, 5))).astype("f4")
    planes = rng.integers(-1, 12, (2, *(-(-side // step) for side in shape))).astype("f4")
    valid = rng.random(shape) > 0.2
    binned = bin_planes(list(planes), Binning(edges, np.zeros(2, bool)), shape, valid)
    for (channel, y, x), found in np.ndenumerate(binned):
        assert found == (np.searchsorted(edges[channel], planes[channel, y // step, x // step]) if valid[y, x] else 6)


@pytest.mark.parametrize("bins", [2, 8, 64])
def test_edges_lie_halfway_between_those_of_equal_width_and_of_equal_count(bins):
    values = np.random.default_rng(bins).exponential(size=20_000)
    by_width = np.linspace(*np.quantile(values, [OUTLIERS, 1 - OUTLIERS]), bins + 1)[1:-1]
    by_count = np.quantile(values, np.arange(1, bins) / bins)
    assert edges_for(values, bins=bins) == pytest.approx((by_width + by_count) / 2, rel=0.01)


def test_a_few_hot_pixels_do_not_stretch_the_bins():
    values = np.random.default_rng(0).random(5000)
    assert edges_for(np.r_[values, [1e6] * 5]) == pytest.approx(edges_for(values), abs=0.01)


@pytest.mark.parametrize("bins", [2, 7, 8])
def test_rounding_noise_about_a_constant_falls_into_one_bin(bins):
    values = 0.5 + np.random.default_rng(0).uniform(-1e-4, 1e-4, 1000)
    assert np.ptp(np.searchsorted(edges_for(values, 0.06, bins=bins), values)) == 0


def test_hue_has_equal_bins_whatever_its_values():
    assert edges_for(np.linspace(0.1, 0.2, 100), circular=True, bins=4).tolist() == [0.25, 0.5, 0.75]
