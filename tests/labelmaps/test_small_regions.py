import numpy as np
import pytest

from segtool.data.labels import LabelMaps
from segtool.labelmaps import run_lengths
from segtool.labelmaps.small_regions import absorb_small_classes, absorb_small_leaves
from tests.reference.regions import absorb_small, blobs, region_map, strips

LEAF_CLASSES = np.array([0, 1, 1, 2, 2, 2, 3], np.uint8)


def absorbed(labels, min_size, strip_rows=999):
    parts = [LabelMaps(strip) for strip in strips(np.array(labels, np.uint8), strip_rows)]
    return np.concatenate([maps.labels for maps in absorb_small_classes(parts, min_size, LEAF_CLASSES)])


def smallest(labels):
    return np.bincount(region_map(labels).ravel()).min()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("min_size", [2, 4])
def test_the_result_is_the_literal_one(seed, min_size):
    labels = blobs(seed, (12, 14), 5, 0.6)
    assert np.array_equal(absorbed(labels, min_size), absorb_small(labels, min_size))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("block_rows", [1, 4, 999])
def test_no_small_region_is_left_and_large_ones_are_untouched(seed, block_rows, monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 70 * block_rows)
    labels = blobs(seed, (60, 70), 5) + 1
    result, ids = absorbed(labels, 25), region_map(labels)
    large = np.bincount(ids.ravel())[ids] >= 25
    assert smallest(labels) < 25 <= smallest(result)
    assert np.array_equal(result[large], labels[large])
    assert np.array_equal(absorbed(labels, 25, strip_rows=7), result)


def test_a_region_joins_the_neighbour_with_the_longest_border_and_not_the_largest():
    labels = np.ones((10, 20), np.uint8)
    labels[:, 15:], labels[4:6, 15:17] = 2, 3
    assert (absorbed(labels, 5)[4:6, 15:17] == 2).all()


def test_two_small_regions_that_are_large_enough_together_stay():
    assert absorbed([[3, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1]], 5).tolist() == [[2] * 5 + [1] * 6]


def test_nodata_is_neither_filled_nor_spread():
    labels = [[1, 0, 0, 0, 0, 2, 2, 2, 0, 2, 2, 2]]
    assert absorbed(labels, 3).tolist() == labels


def test_a_limit_above_the_image_leaves_one_region():
    assert len(np.unique(absorbed(blobs(0, (30, 30), 4) + 1, 10**9))) == 1


def test_leaves_stay_nested_lose_their_small_regions_and_do_not_sway_the_classes():
    leaves = blobs(1, (60, 70), 6) + 1
    parts = [LabelMaps(LEAF_CLASSES[part], part, np.full_like(part, 200)) for part in strips(leaves, 16)]
    parts = list(absorb_small_leaves(list(absorb_small_classes(parts, 20, LEAF_CLASSES)), 20, LEAF_CLASSES))
    labels, new_leaves, confidence = (np.concatenate([maps.present[key] for maps in parts]) for key in parts[0].present)
    assert np.array_equal(labels, absorbed(LEAF_CLASSES[leaves], 20))
    assert np.array_equal(LEAF_CLASSES[new_leaves], labels)
    assert smallest(new_leaves) >= 20
    assert np.array_equal(confidence < 200, labels != LEAF_CLASSES[leaves])


def test_rows_are_given_out_before_the_map_has_been_read(monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 400)
    read = []

    class Counted:
        def __iter__(self):
            for strip in strips(blobs(0, (400, 40), 3) + 1, 10):
                read.append(strip)
                yield LabelMaps(strip)

    next(absorb_small_classes(Counted(), 8, LEAF_CLASSES))
    assert len(read) < 6
