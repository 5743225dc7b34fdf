import numpy as np
import pytest

from segtool.data.raster import Tile
from segtool.report.overlay import TINT, display, draw_overlay
from segtool.report.palette import class_colours

RAMP = np.linspace(0, 1, 40 * 60, dtype=np.float32).reshape(40, 60, 1)


def test_an_ordinary_photograph_is_shown_as_it_is():
    pixels = np.random.default_rng(0).integers(90, 120, (9, 7, 3), np.uint8)
    assert np.array_equal(display(Tile(pixels, None, 255, True)), pixels)


@pytest.mark.parametrize(("gain", "offset"), [(1e-12, 0), (4095, 0), (50, -9000), (1e30, 0)])
def test_floats_of_any_range_look_alike(gain, offset):
    shown = display(Tile(RAMP * gain + offset, None, 1, False))
    assert np.abs(shown - RAMP * 255).max() < 3


def test_invalid_pixels_are_black_and_do_not_set_the_contrast():
    pixels, valid = RAMP.copy(), np.ones((40, 60), bool)
    pixels[:, :10], pixels[:, 10:20], valid[:, :20] = np.nan, -3e38, False
    shown = display(Tile(pixels, valid, 1, False))
    assert not shown[~valid].any()
    assert np.abs(shown - RAMP * 255)[valid].max() < 5


def test_stretching_keeps_the_hue_of_rgb_and_balances_other_bands():
    pixels = (RAMP * [4000, 2000, 1000]).astype(np.uint16)
    assert np.allclose(display(Tile(pixels, None, 4095, True))[-2, 0], [245, 122, 61], atol=4)
    assert np.ptp(display(Tile(pixels, None, 4095, False))[-2, 0]) <= 1


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 2), (9, 1, 3), (3, 1, 1), (5, 4, 200)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("valid", [None, True, False])
def test_any_flat_tile_has_an_overlay_and_is_left_unchanged(shape, dtype, valid):
    tile = Tile(np.full(shape, 7, dtype), None if valid is None else np.full(shape[:2], valid), 255, shape[2] == 3)
    overlay = draw_overlay(tile, np.full(shape[:2], valid is not False, np.uint8))
    assert (overlay.shape, overlay.dtype) == ((*shape[:2], 3), np.uint8)
    assert overlay.any() == (valid is not False)
    assert (tile.pixels == 7).all()


def test_classes_are_tinted_and_their_border_is_drawn():
    labels = np.repeat([[1] * 10 + [200] * 10], 8, axis=0).astype(np.uint8)
    overlay = draw_overlay(Tile(np.full((8, 20, 1), 100, np.uint8), None, 255, False), labels)
    colours = class_colours(200)[[1, 200]]
    assert np.allclose(overlay[4, [0, 19]], 100 * (1 - TINT) + colours * TINT, atol=1)
    assert overlay[4, 9:12].tolist() == [colours[0].tolist(), [255] * 3, colours[1].tolist()]


def test_a_class_has_its_own_hue_whatever_the_colour_beneath():
    pixels = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    overlay = draw_overlay(Tile(pixels, None, 255, True), np.ones((20, 20), np.uint8)).astype(int)
    assert np.allclose(np.diff(overlay), TINT * np.diff(class_colours(1)[1].astype(int)), atol=1)


def test_fine_phases_are_not_hidden_by_their_borders():
    labels = (1 + np.indices((40, 40))[0] // 3 % 2).astype(np.uint8)
    overlay = draw_overlay(Tile(np.full((40, 40, 1), 100, np.uint8), None, 255, False), labels)
    assert np.allclose(overlay, 100 * (1 - TINT) + class_colours(2)[labels] * TINT, atol=1)
