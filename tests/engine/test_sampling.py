from collections.abc import Sequence

import numpy as np
import pytest

from segtool.data.raster import RasterInfo, Tile
from segtool.engine.sampling import PATCH_PIXELS, PATCH_SHARE, draw_sample
from segtool.errors import InputError
from segtool.settings.root import Settings

BUDGET = PATCH_SHARE * Settings().tiling.sample_pixels


class Painted:
    """A raster of any size, whose pixels are a function of their place from 0 to 1. Zero is nodata."""

    def __init__(self, rows, cols, paint=lambda y, x: 1):
        self.info, self.paint = RasterInfo("painted", rows, cols, 1, False, 255), paint

    def read(self, window):
        y, x = np.ogrid[window.slices]
        pixels = np.full((window.rows, window.cols), self.paint(y / self.info.rows, x / self.info.cols), np.uint8)
        return Tile(pixels[..., None], pixels > 0, 255, False)


def pixels_of(sample):
    return np.concatenate([tile.pixels[tile.pixels > 0] for tile in sample.tiles])


def test_images_that_fit_are_taken_whole():
    one, two = (
        draw_sample([Painted(1000, 4000)], Settings()),
        draw_sample([Painted(5, 7), Painted(900, 800)], Settings()),
    )
    assert ([tile.shape for tile in one.tiles], one.whole) == ([(1000, 4000)], True)
    assert ([tile.shape for tile in two.tiles], two.whole) == ([(5, 7), (900, 800)], False)


@pytest.mark.parametrize(
    "paint",
    [
        lambda y, x: 1 + (np.hypot(y - 0.3, x - 0.8) < 0.08),
        lambda y, x: 1 + (np.abs(y - 0.61) < 0.01),
        lambda y, x: (np.abs(x - y) < 0.05) * (1 + (np.abs(x + y - 0.7) < 0.02)),
    ],
    ids=["a disc", "a band", "a tenth is valid"],
)
def test_a_class_with_two_percent_of_the_area_is_sampled_with_any_seed(paint):
    for seed in range(6):
        pixels = pixels_of(draw_sample([Painted(20_000, 30_000, paint)], Settings(seed=seed)))
        assert 0.8 * BUDGET < len(pixels) <= BUDGET
        assert np.sum(pixels == 2) >= PATCH_PIXELS


def test_the_seed_decides_the_patches():
    raster = Painted(3000, 3000, lambda y, x: 1 + 250 * x * y)
    first, again, other = (pixels_of(draw_sample([raster], Settings(seed=seed))) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_images_share_the_sample_by_area_and_none_is_left_out():
    rasters = [Painted(side, side, lambda y, x, value=value: value) for value, side in enumerate((9000, 3000, 200), 1)]
    _, large, middling, small = np.bincount(pixels_of(draw_sample(rasters, Settings())))
    assert 8 < large / middling < 10
    assert small == PATCH_PIXELS


def test_of_a_million_images_only_a_few_are_opened():
    opened = set()

    class Lazy(Sequence):
        def __len__(self):
            return 10**6

        def __getitem__(self, index):
            opened.add(index)
            return Painted(300, 400)

    assert len(pixels_of(draw_sample(Lazy(), Settings()))) <= BUDGET
    assert 100 < len(opened) < 200


def test_a_very_thin_image_fills_the_sample():
    assert len(pixels_of(draw_sample([Painted(1, 10**7)], Settings()))) > 0.9 * BUDGET


@pytest.mark.parametrize("side", [10, 2100])
def test_an_image_with_no_valid_pixel_is_refused(side):
    with pytest.raises(InputError, match="painted has no valid pixel"):
        draw_sample([Painted(side, side, lambda y, x: 0)], Settings())
