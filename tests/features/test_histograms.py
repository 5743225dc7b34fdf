import numpy as np
import pytest

from segtool.data.features import Channels
from segtool.features.histograms import count_cells, window_histograms
from tests.reference import features as literal
from tests.reference.features import random_channels


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (16, 32), (37, 45)])
@pytest.mark.parametrize("spacing", [2, 3, 8, 32])
@pytest.mark.parametrize("holes", [0, 0.3])
def test_cells_count_their_valid_pixels(shape, spacing, holes):
    channels = random_channels(spacing, shape, holes)
    cells, counts = count_cells(channels, spacing), literal.cell_counts(channels, spacing)
    assert np.allclose(cells.cover, counts[0].sum(0) / spacing**2)
    assert np.allclose(cells.frequencies, counts / np.maximum(counts.sum(1, keepdims=True), 1))


def test_the_largest_cell_may_have_all_its_pixels_in_one_bin():
    cells = count_cells(Channels((), np.ones((1, 32, 32), np.uint8), 2, None), 32)
    assert (cells.frequencies.ravel().tolist(), cells.cover.item()) == ([0, 1], 1)


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("windows", [(2, 4, 8), (16, 11, 16), (256, 12, 5)])
def test_windows_weigh_each_cell_by_the_part_that_they_cover_and_are_uniform_if_empty(stride, windows):
    channels = random_channels(0, (27, 34))
    counts = literal.cell_counts(channels, 4)
    found = window_histograms(count_cells(channels, 4), windows, stride)
    assert found.shape[:2] == counts[0, 0, ::stride, ::stride].shape
    for row, col, channel in np.ndindex(found.shape[:3]):
        expected = literal.window_histogram(counts[channel], row * stride, col * stride, windows[channel] / 4)
        assert found[row, col, channel] == pytest.approx(expected, abs=1e-6)
