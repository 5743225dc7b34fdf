from dataclasses import replace

import numpy as np
import pytest

import segtool
from segtool.data.raster import Window
from segtool.data.windows import read_all
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from segtool.storage.rasters import source_raster
from segtool.storage.source import Samples, array_source
from segtool.storage.survey import take_survey
from tests.engine.light.scenes import bands, error, textures

CORNER = np.add(*np.indices((192, 192))) < 100


@pytest.mark.parametrize(
    ("dtype", "tones", "fill"),
    [
        ("f4", [0.2, 0.5, 0.8], -9999),
        ("f8", [0.2, 0.5, 0.8], 1e20),
        ("i2", [200, 900, 3000], -32768),
        ("u2", [900, 3000, 8000], 65535),
    ],
)
def test_an_untagged_fill_value_is_no_data_with_a_note(dtype, tones, fill):
    image, truth = bands(tones, tones[0] / 10)
    result = segtool.segment_pdc(np.where(CORNER, fill, image).astype(dtype), 3)
    assert np.array_equal(result.labels == 0, CORNER)
    assert f"{fill:g} lies far outside" in result.notes[0]
    assert error(result, truth) <= 0.02


def test_extreme_values_that_are_data_stay_valid():
    dark = bands([900], 30)[0]
    glint = dark.copy()
    glint[:5, :5] = 65535
    images = {
        "a glint": glint,
        "a saturated object with a soft rim": np.clip(
            dark + 9000 * np.clip(100 - np.add(*np.indices(dark.shape)), 0, None), 0, 65535
        ),
        "pores": np.where(CORNER, 0, dark + 30_000),
        "two flat tones": np.where(CORNER, 65535, 7),
    }
    tiles = {
        name: read_all(array_raster(image.astype(np.uint16), InputSettings(), None)) for name, image in images.items()
    }
    assert [name for name, tile in tiles.items() if tile.valid is not None] == []


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("u1", 0), ("u1", 255), ("i1", -128), ("u2", 7), ("f4", -0.1), ("f8", -0.1)]
)
def test_a_given_value_is_no_data(dtype, nodata):
    image = np.where(CORNER, nodata, bands([50, 100], 3)[0]).astype(dtype)
    assert np.array_equal(read_all(array_raster(image, InputSettings(nodata=nodata), None)).valid, ~CORNER)


def test_a_crop_keeps_the_size_and_the_rest_does_not_count():
    image = textures(0)[0]
    frame = np.random.default_rng(0).integers(0, 60_000, (400, 500), np.uint16)
    frame[60:316, 200:456] = image
    labels = segtool.segment_pdc(frame, 3, config={"input.crop": (200, 60, 256, 256)}).labels
    assert labels.shape == frame.shape and np.count_nonzero(labels) == image.size
    assert np.array_equal(labels[60:316, 200:456], segtool.segment_pdc(image.astype(np.uint16), 3).labels)


def test_nothing_outside_a_crop_is_read():
    source, windows = array_source("huge", np.broadcast_to(np.uint16(9), (90_000, 90_000))), []
    watched = replace(source, read=lambda window: windows.append(window) or source.read(window))
    raster = source_raster(watched, InputSettings(crop=(89_900, 500, 300, 40)), None)
    assert not raster.read(Window(0, 0, 64, 64)).valid.any()
    assert raster.read(Window(480, 89_800, 100, 200)).valid.sum() == 100 * 40
    assert windows and all(w.left >= 89_900 and 500 <= w.top <= 540 - w.rows for w in windows)
    with pytest.raises(InputError, match="holds none of it"):
        source_raster(source, InputSettings(crop=(90_000, 0, 5, 5)), None)


@pytest.mark.parametrize("part", [Window(0, 0, 9000, 7000), Window(3000, 4100, 900, 700), Window(300, 300, 20, 30)])
def test_a_survey_is_bounded_and_closes_in_on_the_valid_part(part):
    def read(window):
        rows, cols = np.ogrid[window.slices]
        inside = [(span.start <= at) & (at < span.stop) for span, at in zip(part.slices, (rows, cols), strict=True)]
        return Samples((rows * 10_000 + cols)[..., None], inside[0] & inside[1])

    survey = take_survey(read, Window(0, 0, 9000, 7000), 1, share=1 / 4)
    assert np.array_equal(survey.values[..., 0], np.add.outer(survey.rows * 10_000, survey.cols))
    assert min(part.rows * part.cols, 2**20) / 4 <= survey.values.size <= 2**20
