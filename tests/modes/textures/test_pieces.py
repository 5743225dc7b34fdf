import numpy as np
import pytest

from segtool.modes.textures.pieces import LEAST_SHARE, MOST_PIECES, split_pieces
from tests.reference.regions import blobs, region_map
from tests.reference.sites import same_partition


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lowest", [0, 1])
def test_large_pieces_become_classes_and_the_small_ones_of_a_class_stay_together(seed, lowest):
    labels = blobs(seed, (50, 60), 4) + np.uint8(lowest)
    regions = region_map(labels)
    large = (labels > 0) & (np.bincount(regions.ravel())[regions] >= LEAST_SHARE * np.count_nonzero(labels))
    pieces = split_pieces(labels)
    assert large.any() and not large[labels > 0].all()
    assert same_partition(pieces.ravel(), np.where(large, 256 + regions, labels).ravel())
    assert np.array_equal(pieces > 0, labels > 0)
    assert np.bincount(pieces.ravel())[1:].all()


@pytest.mark.parametrize("classes", [100, 254, 255])
def test_pieces_never_outnumber_the_ids_or_mix_classes(classes):
    labels = np.uint8([np.r_[np.arange(200).repeat(50), np.arange(classes)] % classes + 1])
    pieces = split_pieces(labels)
    assert classes <= pieces.max() <= MOST_PIECES and pieces.all()
    assert len(set(zip(pieces.ravel(), labels.ravel(), strict=True))) == pieces.max()
