import numpy as np
import pytest

from benchmarks.mosaics import SAMPLES, read_picture
from segtool.data.raster import Tile
from segtool.engine.cues import measure_cues


def cues_of(pixels, valid=None, white=255):
    return measure_cues([Tile(np.ascontiguousarray(np.atleast_3d(pixels)), valid, white, False)])


def test_exposure_does_not_matter():
    pixels = read_picture(SAMPLES / "cat.jpg")
    assert cues_of(np.float32(pixels) / 5000 + 0.3, white=1) == pytest.approx(cues_of(pixels), abs=0.02)


def test_copies_of_a_band_change_nothing():
    pixels = read_picture(SAMPLES / "mosaic.png")
    assert cues_of(np.dstack([pixels] * 5)) == pytest.approx(cues_of(pixels), abs=0.02)


def test_what_lies_under_a_mask_changes_nothing_and_the_mask_little():
    pixels = np.float32(read_picture(SAMPLES / "mosaic.png"))
    valid = np.pad(np.ones(pixels.shape, bool), 128)
    masked = [cues_of(np.pad(pixels, 128, constant_values=fill), valid) for fill in (0, np.nan)]
    assert masked[0] == masked[1]
    assert masked[0] == pytest.approx(cues_of(pixels), abs=0.15)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 300, 3), (17, 2, 8), (70, 90, 2)])
@pytest.mark.parametrize("valid_share", [0, 0.5, 1])
@pytest.mark.parametrize("tones", [1, 256])
def test_any_tile_has_finite_cues(shape, valid_share, tones):
    rng = np.random.default_rng(0)
    valid = rng.random(shape[:2]) < valid_share
    valid[-1, -1] = True
    assert np.isfinite(list(cues_of(rng.integers(tones, size=shape, dtype=np.uint8), valid).values())).all()
