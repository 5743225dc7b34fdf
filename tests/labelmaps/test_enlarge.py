from fractions import Fraction

import numpy as np
import pytest

from segtool.data.labels import LabelMaps
from segtool.data.raster import Tile, Window
from segtool.features.resampling import resample
from segtool.labelmaps.enlarge import Placed, enlarge
from tests.reference.enlarge import enlarged_labels
from tests.reference.regions import blobs

LEAF_CLASSES = np.array([0, 1, 1, 2, 2, 3], np.uint8)
DISC = np.hypot(*(np.indices((160, 160)) - 77.3)) < 51


def enlarged(maps, tile, ratio):
    cells = resample(tile, ratio)
    return enlarge(maps, *(Placed(part, Window(0, 0, *part.shape)) for part in (cells, tile)), ratio, LEAF_CLASSES)


def random_case(ratio, bands):
    rng = np.random.default_rng(0)
    truth = blobs(1, (36, 48), 5, 3) + 1
    pixels = (rng.random((6, bands))[truth] + rng.normal(0, 0.05, (36, 48, bands))).astype(np.float32)
    valid = blobs(2, (36, 48), 5, 2) > 0
    pixels[~valid] = np.nan
    tile = Tile(pixels, valid, 1.0, False)
    cells = resample(tile, ratio)
    coarse = truth[np.ix_(*((np.arange(length) / float(ratio)).astype(int) for length in cells.shape))]
    return tile, cells, coarse * cells.valid


@pytest.mark.parametrize(("ratio", "bands"), [(Fraction(1, 4), 3), (Fraction(2, 3), 1), (Fraction(1, 12), 6), (2, 1)])
def test_the_kernel_equals_its_literal_twin(ratio, bands):
    tile, cells, coarse = random_case(Fraction(ratio), bands)
    expected = enlarged_labels(coarse, cells.pixels.astype(float), tile.pixels, tile.valid, Fraction(ratio))
    assert np.mean(enlarged(LabelMaps(coarse), tile, Fraction(ratio)).labels != expected) < 0.002  # ties


def test_leaves_nest_in_classes_and_validity_is_the_inputs_own():
    tile, _, leaves = random_case(Fraction(1, 3), 3)
    maps = enlarged(LabelMaps(LEAF_CLASSES[leaves], leaves, leaves * 50), tile, Fraction(1, 3))
    assert np.array_equal(LEAF_CLASSES[maps.leaves], maps.labels)
    assert all(np.array_equal(plane > 0, tile.valid) for plane in maps.present.values())


@pytest.mark.parametrize(("contrast", "share_left"), [(100, 0.15), (0, 0.7)])
def test_borders_snap_to_an_edge_and_are_smooth_without_one(contrast, share_left):
    pixels = 60 + contrast * DISC + np.random.default_rng(0).normal(0, 10, DISC.shape)
    coarse = 1 + (DISC.reshape(20, 8, 20, 8).mean(axis=(1, 3)) > 0.5).astype(np.uint8)
    labels = enlarged(
        LabelMaps(coarse), Tile(pixels.astype(np.uint8)[..., None], None, 255, False), Fraction(1, 8)
    ).labels
    assert np.sum(labels != 1 + DISC) < share_left * np.sum(np.kron(coarse, np.ones((8, 8))) != 1 + DISC)
