import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

from segtool.labelmaps.regions import Total, find_regions, numbered, sweep
from segtool.labelmaps.run_lengths import in_blocks
from tests.reference.regions import blobs, region_map, strips

SHAPES = [(1, 1), (1, 30), (30, 1), (2, 2), (23, 37)]


def painted_ids(blocks, **options):
    return [step.runs.paint(ids[step.of_run]) for step, ids in numbered(lambda: sweep(blocks, **options))]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strip_rows", [1, 5, 99])
@pytest.mark.parametrize("smoothing", [0, 1.5])
def test_regions_equal_the_literal_ones_however_the_map_is_cut(shape, strip_rows, smoothing):
    labels = blobs(strip_rows, shape, 4, smoothing)
    parts, expected = strips(labels, strip_rows), region_map(labels)
    regions = find_regions(parts)
    assert np.array_equal(np.concatenate(list(regions.paint(parts, np.arange(len(regions.sizes))))), expected)
    assert np.array_equal(regions.labels[expected], labels)
    assert np.array_equal(regions.sizes, np.bincount(expected.ravel()))
    assert np.array_equal(np.concatenate(painted_ids(parts)), measure.label(labels))
    assert np.array_equal(np.concatenate(painted_ids(parts, by_corners=False)), measure.label(labels, connectivity=1))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("classes", [3, 12])
def test_the_regions_of_a_volume_are_the_literal_ones(shape, classes):
    volume = np.random.default_rng(0).integers(0, classes, (9, *shape), np.uint8)
    expected = np.unique(np.where(volume > 0, region_map(volume), -1), return_inverse=True)[1]
    assert np.array_equal(painted_ids(volume, is_volume=True), expected)


@pytest.mark.parametrize("strip_rows", [1, 7])
def test_each_region_is_finished_once_with_its_size_and_whether_it_meets_no_data(strip_rows):
    labels = blobs(2, (50, 40), 9)
    ids, sizes, found = measure.label(labels), Total(), []
    for step, numbers in numbered(lambda: sweep(strips(labels, strip_rows))):
        figures = np.column_stack([numbers, sizes.update(step, step.runs.lengths), step.meets_no_data])
        found += figures[step.finished].tolist()
    beside = ids[ndimage.binary_dilation(labels == 0, np.ones((3, 3)))]
    assert sorted(found) == [[one, (ids == one).sum(), one in beside] for one in range(1, ids.max() + 1)]


def test_a_chequerboard_is_two_regions():
    board = (np.indices((9, 8)).sum(axis=0) % 2).astype(np.uint8)
    assert find_regions(strips(board, 2)).sizes.tolist() == [36, 36]


@pytest.mark.parametrize("strip_rows", [1, 4, 9, 99])
def test_blocks_do_not_depend_on_the_strips(strip_rows):
    labels = blobs(0, (22, 5), 4)
    assert [block.tolist() for block in in_blocks(strips(labels, strip_rows), 4)] == [
        block.tolist() for block in strips(labels, 4)
    ]
