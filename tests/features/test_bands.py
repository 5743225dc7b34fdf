import colorsys

import numpy as np
import pytest

from segtool.data.raster import Tile
from segtool.features.bands import LEAST_STEPS, colour_names, colour_planes, fit_scaling
from segtool.settings.features import FeatureSettings
from tests.reference.features import lab

RGB = np.random.default_rng(0).integers(0, 256, (12, 15, 3), np.uint8)


def planes_of(pixels, valid=None, white=255, is_rgb=True, colour="lab"):
    """Return the names of the colour planes, those as (rows, cols, planes), and the lightness."""
    tile, settings = Tile(np.ascontiguousarray(pixels), valid, white, is_rgb), FeatureSettings(colour=colour)
    scaling = fit_scaling([tile])
    planes, light = colour_planes(tile, scaling, settings)
    return colour_names(scaling, settings), np.dstack(planes), light


@pytest.mark.parametrize(
    ("colour", "formula", "lightness", "tolerance"),
    [("lab", lab, "L", 0.006), ("hsv", colorsys.rgb_to_hsv, "value", 1e-5)],
)
def test_colours_follow_their_definitions(colour, formula, lightness, tolerance):
    names, planes, light = planes_of(RGB, colour=colour)
    assert np.allclose(planes, [[formula(*pixel) for pixel in row] for row in RGB / 255], atol=tolerance)
    assert np.array_equal(light, planes[..., names.index(lightness)])


def test_other_bands_stay_as_they_are_and_their_mean_is_filtered():
    names, planes, light = planes_of(RGB, is_rgb=False)
    assert names == ("band 1", "band 2", "band 3")
    assert np.allclose(planes, RGB / 255) and np.allclose(light, RGB.mean(2) / 255)


@pytest.mark.parametrize(("white", "dtype"), [(4095, "u2"), (65535, "u2"), (1.0, "f4")])
def test_another_bit_depth_gives_the_same_planes(white, dtype):
    deeper = RGB / 255 * white
    deeper = (deeper if dtype == "f4" else np.rint(deeper)).astype(dtype)
    assert np.array_equal(planes_of(deeper, white=white)[1], planes_of(RGB)[1])


def test_a_faint_band_is_rounded_finely_enough_to_keep_its_detail():
    faint = np.random.default_rng(0).integers(30_000, 30_400, (50, 50, 1), np.uint16)
    assert LEAST_STEPS <= len(np.unique(planes_of(faint, white=65535, is_rgb=False)[1])) <= 2 * LEAST_STEPS + 1


def test_rgb_is_grey_only_if_the_bands_of_every_valid_pixel_are_equal():
    grey = np.random.default_rng(0).integers(0, 256, (300, 300, 1), np.uint8)
    pixels, valid = grey.repeat(3, 2), np.ones((300, 300), bool)
    pixels[151, 7], valid[151, 7] = (255, 0, 0), False
    names, planes, _ = planes_of(pixels, valid)
    assert names == ("grey",)
    assert np.array_equal(planes, planes_of(grey, valid, is_rgb=False)[1])
    assert planes_of(pixels)[0] == ("L", "a", "b")


@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_invalid_pixels_are_never_read(share):
    valid = np.random.default_rng(1).random(RGB.shape[:2]) < share
    tiles = [Tile(np.where(valid[..., None], RGB, fill).astype("f4"), valid, 255, True) for fill in (0, np.nan)]
    scaling = fit_scaling([Tile(RGB, None, 255, True)])
    assert np.array_equal(*(colour_planes(tile, scaling, FeatureSettings())[0] for tile in tiles))


def test_the_texture_is_mirrored_into_a_hole():
    _, planes, _ = planes_of(RGB, np.indices(RGB.shape[:2])[1] < 10, is_rgb=False)
    assert np.allclose(planes, np.pad(RGB[:, :10] / 255, ((0, 0), (0, 5), (0, 0)), "reflect"))
