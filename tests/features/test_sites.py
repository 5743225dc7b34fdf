from itertools import combinations

import numpy as np
import pytest

from segtool.features.histograms import count_cells, window_histograms
from segtool.features.sites import join_cells, lattice_sites
from tests.reference.features import random_channels
from tests.reference.sites import even_binning

WINDOWS = (8, 8, 12)
lattices = pytest.mark.parametrize(("shape", "stride"), [((1, 1), 2), ((3, 40), 1), ((27, 34), 1), ((27, 34), 2)])


def sites_of(shape, stride):
    """Return some cells, their sites, and the row and column of each block of cells that holds data."""
    cells = count_cells(random_channels(0, shape, holes=0.8), 2)
    places = sorted({(row // stride, col // stride) for row, col in np.argwhere(cells.cover > 0).tolist()})
    return cells, lattice_sites(cells, WINDOWS, stride, even_binning(3, 5)), places


@lattices
def test_a_site_has_the_window_about_its_block_and_weighs_as_much_as_that_holds_data(shape, stride):
    cells, sites, places = sites_of(shape, stride)
    windows = window_histograms(cells, WINDOWS)
    areas = [cells.cover[row * stride :, col * stride :][:stride, :stride].sum() for row, col in places]
    assert np.allclose(sites.histograms.frequencies, [windows[row * stride, col * stride] for row, col in places])
    assert np.allclose(sites.histograms.weights, areas / np.mean(areas))


@lattices
def test_adjacent_sites_are_those_that_share_a_side(shape, stride):
    _, sites, places = sites_of(shape, stride)
    pairs = combinations(range(len(places)), 2)
    assert sorted(sites.adjacent.tolist()) == [
        [i, j] for i, j in pairs if sum(abs(np.subtract(places[i], places[j]))) == 1
    ]


@lattices
def test_labels_go_from_sites_to_their_cells_and_back(shape, stride):
    cells, sites, places = sites_of(shape, stride)
    labels = np.random.default_rng(0).integers(255, size=len(places), dtype=np.int32)
    spread = sites.spread(labels, cells)
    for (row, col), cover in np.ndenumerate(cells.cover):
        assert spread[row, col] == (labels[places.index((row // stride, col // stride))] + 1 if cover else 0)
    assert np.array_equal(sites.gather(spread), labels)


@pytest.mark.parametrize("count", [1, 2, 12])
def test_joined_tiles_are_whole_and_a_gap_apart(count):
    shapes = np.random.default_rng(count).integers(1, 40, (count, 2)).tolist()
    tiles = [count_cells(random_channels(seed, shape), 2) for seed, shape in enumerate(shapes)]
    joined, places = join_cells(tiles, 3)
    assert joined.cover.sum() == sum(tile.cover.sum() for tile in tiles)
    for tile, place in zip(tiles, places, strict=True):
        assert np.array_equal(joined.cover[place], tile.cover)
        assert np.array_equal(joined.frequencies[(..., *place)], tile.frequencies)
    for one, other in combinations(places, 2):
        assert max(max(a.start - b.stop, b.start - a.stop) for a, b in zip(one, other, strict=True)) >= 3
