import numpy as np
import pytest

from segtool.data.windows import read_all, whole
from segtool.engine.light import light_images
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster

PICTURE = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
WIDE = PICTURE.astype(np.uint16)


def tile_of(array, mask=None, **settings):
    raster = array_raster(array, InputSettings(**settings), mask)
    return raster.read(whole(raster.info))


def test_plain_bytes_are_not_copied():
    assert np.shares_memory(tile_of(PICTURE).pixels, PICTURE)
    grey = PICTURE[..., 0].copy()
    assert np.shares_memory(tile_of(grey).pixels, grey)


@pytest.mark.parametrize(
    "array",
    [
        WIDE,
        WIDE << 4,
        WIDE << 8,
        WIDE * 257,
        (WIDE * 257).astype(">u2"),
        (WIDE << 4).astype(np.int16),
        PICTURE.astype(np.int64),
        PICTURE.astype(np.float16),
        PICTURE / 255,
        PICTURE * 1e-12,
        PICTURE * 1e200,
        PICTURE / 1000 + 2e6,
        (PICTURE.astype(int) - 128).astype(np.int8),
        np.asfortranarray(PICTURE),
        np.broadcast_to(PICTURE, PICTURE.shape),
        PICTURE.tolist(),
    ],
)
def test_one_picture_has_the_same_values_in_any_type_range_and_layout(array):
    before = np.array(array)
    tile = read_all(light_images([array_raster(array, InputSettings(), None)], InputSettings())[0])
    assert tile.is_rgb
    assert tile.pixels.dtype in (np.uint8, np.uint16, np.float32)
    assert tile.pixels.flags.carray
    np.testing.assert_allclose(tile.pixels / tile.white, PICTURE / 255, atol=1e-6)
    np.testing.assert_array_equal(array, before)


def test_signed_samples_span_most_of_the_range_from_black_to_white():
    tile = read_all(light_images([array_raster(PICTURE / 127.5 - 1, InputSettings(), None)], InputSettings())[0])
    np.testing.assert_allclose(tile.pixels / tile.white, (PICTURE / 255 + 0.1) / 1.2, atol=1e-6)


def test_a_given_white_level_keeps_the_samples_as_they_are():
    tile = tile_of([[-30.0, 5.0]], white_level=40)
    assert (tile.pixels.ravel().tolist(), tile.white) == ([-30, 5], 40)


def test_samples_keep_their_units_unless_float32_cannot_hold_them():
    assert tile_of([[-1.0, 900.0]]).pixels.ravel().tolist() == [-1, 900]
    assert "1e+200 to 3e+200" in array_raster([[1e200, 3e200]], InputSettings(), None).info.notes[0]


def test_booleans_are_black_and_white():
    tile = tile_of([[False, True]])
    assert (tile.pixels / tile.white).ravel().tolist() == [0, 1]


def test_invalid_pixels_join_one_mask_and_leave_the_white_level_alone():
    array = np.ma.masked_equal(np.float32([[0.1, np.nan, np.inf, 900, 5000, -3.4e38, 0.9]]), 900)
    tile = tile_of(array, mask=[[1, 1, 1, 1, 0, 1, 2]])
    assert (np.flatnonzero(tile.valid).tolist(), tile.white) == ([0, 6], pytest.approx(0.9))


def test_only_red_green_and_blue_in_that_order_are_rgb():
    four = np.dstack([PICTURE, PICTURE[..., 0]])
    assert tile_of(four, bands=(1, 2, 3)).is_rgb
    assert not tile_of(four).is_rgb
    turned = tile_of(PICTURE, bands=(3, 2, 1))
    assert not turned.is_rgb
    np.testing.assert_array_equal(turned.pixels, PICTURE[..., ::-1])


def test_a_few_valid_pixels_of_a_large_image_are_found():
    mask = np.zeros((6000, 6000), bool)
    mask[600, 600] = True
    assert array_raster(np.broadcast_to(np.uint16(999), mask.shape), InputSettings(), mask).info.white == 999


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.zeros((0, 4)), {}, "shape"),
        (np.zeros(4), {}, "shape"),
        (np.zeros((2,) * 6), {}, "shape"),
        (np.zeros((2, 2), complex), {}, "real numbers"),
        (None, {}, "real numbers"),
        ([[1], [1, 2]], {}, "not an array"),
        (np.zeros((3, 4, 500)), {}, "500 bands"),
        (np.full((2, 2), np.nan), {}, "no valid pixel"),
        (PICTURE, {"mask": np.zeros((20, 30))}, "no valid pixel"),
        (PICTURE, {"mask": np.ones((30, 20))}, "the mask is 20×30 but the image is 30×20"),
        (PICTURE, {"bands": (4,)}, "no band 4"),
        (PICTURE, {"page": 2}, "no page 2"),
    ],
)
def test_what_is_no_image_is_refused_with_the_reason(array, options, message):
    with pytest.raises(InputError, match=message):
        tile_of(array, **options)
