from pathlib import Path

import cv2
import numpy as np
import pytest

import segtool
from segtool.engine.choice import is_scene
from segtool.engine.recognition import BINS, BLOCK, _histograms, likeness
from segtool.modes.objects.cells import is_drawing
from tests.reference.scene import PALETTE, as_tile, channels_of, noisy, shapes

SAMPLES = Path(__file__).parents[2] / "sample_images"


def read(path, grey=False):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR_RGB)


def test_block_histograms_agree_with_numpy():
    light = np.random.default_rng(0).normal(size=(2 * BLOCK, 3 * BLOCK)).astype("f4")
    edges = np.r_[-np.inf, (np.arange(1, BINS) - BINS / 2) / 2, np.inf]
    for row, col in np.ndindex(2, 3):
        block = light[row * BLOCK :, col * BLOCK :][:BLOCK, :BLOCK]
        assert _histograms(light)[:, row, col] == pytest.approx(np.histogram(block, edges)[0] / BLOCK**2)


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg", "rocket.jpg", "mosaic.png", "textures/gravel.png"])
def test_photographs_are_told_from_textures_in_colour_and_in_grey(name, grey):
    pixels = read(SAMPLES / name, grey)
    assert is_scene(as_tile(pixels)) == name.endswith(".jpg")


def test_the_setting_overrules_the_test():
    assert segtool.segment_pdc(SAMPLES / "mosaic.png", config={"mode": "objects"}).mode == "objects"
    assert segtool.segment_pdc(SAMPLES / "cat.jpg", config={"mode": "textures"}).mode == "textures"


def test_exposure_does_not_matter():
    light = np.float32(read(SAMPLES / "cat.jpg", grey=True)) / 255
    assert likeness(light / 50 + 0.3, None) == pytest.approx(likeness(light, None), abs=0.01)


def test_a_masked_collar_does_not_make_a_mosaic_a_drawing():
    light = np.float32(read(SAMPLES / "mosaic.png", grey=True)) / 255
    padded, valid = np.pad(light, 128), np.pad(np.ones(light.shape, bool), 128)
    assert likeness(padded, valid) == pytest.approx(likeness(light, None), abs=0.03)


def test_plain_shapes_are_a_drawing_and_gratings_are_textures():
    assert is_scene(as_tile(PALETTE[shapes()]))
    assert is_drawing(channels_of(PALETTE[shapes()]))
    assert not is_drawing(channels_of(noisy(PALETTE[shapes()])))
    rows, cols = np.indices((256, 256))
    for phases in (rows, np.where(cols < 128, rows, cols)):
        grating = np.uint8(128 + 100 * np.sin(phases * np.pi / 4))
        assert not is_scene(as_tile(grating))
        assert not is_drawing(channels_of(grating))


def test_no_benchmark_mosaic_is_taken_for_a_photograph_and_most_photographs_are(shared_data):
    for folder in (shared_data / "bench").glob("*/images"):
        share = np.mean([is_scene(as_tile(read(path))) for path in folder.iterdir()])
        assert share > 0.8 if folder.parent.name == "bsds" else share == 0, folder
