import numpy as np
import pytest

from segtool.labelmaps.regions import find_regions
from tests.reference.regions import blobs, borders, region_map, strips


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (2, 2), (23, 37)])
@pytest.mark.parametrize("strip_rows", [1, 5, 99])
@pytest.mark.parametrize("smoothing", [0, 1.5])
def test_regions_and_borders_equal_the_literal_ones_however_the_map_is_cut(shape, strip_rows, smoothing):
    labels = blobs(strip_rows, shape, 4, smoothing)
    parts, expected = strips(labels, strip_rows), region_map(labels)
    regions = find_regions(parts, with_borders=True)
    assert np.array_equal(np.concatenate(list(regions.paint(parts, np.arange(len(regions.sizes))))), expected)
    assert np.array_equal(regions.labels[expected], labels)
    assert np.array_equal(regions.sizes, np.bincount(expected.ravel()))
    assert {(one, other): length for one, other, length in regions.borders.T} == borders(expected)


def test_a_chequerboard_is_two_regions():
    board = (np.indices((9, 8)).sum(axis=0) % 2).astype(np.uint8)
    assert find_regions(strips(board, 2)).sizes.tolist() == [36, 36]
