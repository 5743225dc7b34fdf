from fractions import Fraction

import numpy as np
import pytest

import segtool
from segtool.data.raster import Window
from segtool.data.windows import read_all, split, whole
from segtool.engine import scaling
from segtool.engine.scaling import photographs, scaled
from segtool.settings.root import Settings
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from tests.reference.scene import PALETTE


def raster_of(array, mask=None):
    return array_raster(array, InputSettings(), mask)


@pytest.mark.parametrize("scale", [0.5, 0.3, 0.11, 0.75, 1.5, 4])
@pytest.mark.parametrize(("dtype", "bands"), [(np.uint8, 1), (np.uint8, 3), (np.uint16, 7), (np.float32, 4)])
def test_every_window_of_a_view_shows_the_same_pixels(scale, dtype, bands):
    image = np.random.default_rng(0).uniform(0, 255, (131, 157, bands)).astype(dtype)
    view = scaled(raster_of(image, np.hypot(*np.indices((131, 157))) > 50), scale)
    everything = read_all(view)
    assert (everything.pixels.dtype, everything.pixels.shape) == (dtype, (view.info.rows, view.info.cols, bands))
    for window in split(whole(view.info), view.info.rows // 3 - 1):
        part, valid = view.read(window), everything.valid[window.slices]
        assert np.array_equal(valid, np.ones_like(valid) if part.valid is None else part.valid)
        rounding = 1 if scale > 1 else 1e-3
        assert np.allclose(part.pixels[valid], everything.pixels[window.slices][valid], rtol=0, atol=rounding)


def test_a_reduced_pixel_is_the_mean_of_the_valid_pixels_under_it():
    rng = np.random.default_rng(0)
    image = rng.random((30, 35, 5)).astype(np.float32)
    image[rng.random((30, 35)) < 0.7] = np.nan
    blocks = np.ma.masked_invalid(image).repeat(2, axis=0).repeat(2, axis=1).reshape(12, 5, 14, 5, 5).mean(axis=(1, 3))
    tile = read_all(scaled(raster_of(image), 0.4))
    assert np.array_equal(tile.valid, ~blocks.mask[..., 0])
    assert np.allclose(tile.pixels[tile.valid], blocks[tile.valid], atol=1e-5)


def test_a_strong_reduction_reads_the_input_in_small_parts(monkeypatch):
    source, seen = raster_of(np.random.default_rng(0).integers(0, 256, (900, 1000), np.uint8)), []
    expected = read_all(scaled(source, 0.05)).pixels

    class Watched:
        info = source.info

        def read(self, window):
            seen.append(window.rows * window.cols)
            return source.read(window)

    monkeypatch.setattr(scaling, "SAMPLES_AT_ONCE", 200**2)
    assert np.array_equal(read_all(scaled(Watched(), 0.05)).pixels, expected)
    assert max(seen) <= 200**2


@pytest.mark.parametrize("scale", [0.01, 0.37, Fraction(1, 5000)])
def test_a_single_pixel_survives_any_reduction(scale):
    assert scaled(raster_of(np.full((1, 1), 9, np.uint8)), scale).read(Window(0, 0, 1, 1)).pixels.tolist() == [[[9]]]


def test_a_reduced_picture_gets_its_borders_at_the_inputs_resolution():
    radii = np.hypot(*np.ogrid[-700:801, -900:1101])
    disc = np.uint8(radii < 500)
    result = segtool.segment_pdc(PALETTE[disc], 2, mode="objects")
    wrong = (result.labels == result.labels[700, 900]) != disc
    assert result.scale < 0.25
    assert abs(radii - 500)[wrong].max(initial=0) < 1.5


def test_photographs_of_mixed_sizes_are_each_reduced_and_only_as_many_as_fit_are_taken():
    views = photographs([raster_of(np.zeros((side, side), np.uint8)) for side in (400, 900, 2000)] * 20, Settings())
    assert len(views) in (25, 26)
    assert all(390 <= view.info.rows <= 400 for view in views)
