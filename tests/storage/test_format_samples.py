"""Ordinary files of every format, against what GDAL and their tags say that they show."""

import json

import numpy as np
import pytest

from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.formats.detection import open_contents
from segtool.storage.images import open_raster
from segtool.storage.rasters import Selection
from segtool.storage.source import Reading

STACKS = {"ome/z-series.ome.tif", "pillow/dispose_none.gif", "pillow/multipage.tiff", "shapes/shapes_tiled_multi.tif"}
EMPTY = {"geo/all-nodata.tif"}


@pytest.fixture(scope="module")
def expected(shared_data):
    return json.loads((shared_data / "formats/expected.json").read_text())


def agrees(path, expected):
    source = open_contents(path, Reading(page=1)).only()
    samples = Selection(source, (), None, ()).read(source.whole)
    values = samples.values
    valid = np.ones(values.shape[:2], bool) if samples.valid is None else samples.valid
    if values.shape[:2] != (expected["rows"], expected["cols"]) or abs(valid.mean() - expected["valid"]) > 1e-3:
        return False
    # The expected means take the type's largest value as white, where segtool infers one.
    full = {"f": 1, "b": 1, "i": 2 ** (8 * values.itemsize - 1) - 1, "u": 2 ** (8 * min(values.itemsize, 2)) - 1}
    white = source.white or full[values.dtype.kind]
    quarter = np.s_[: (source.rows + 1) // 2, : (source.cols + 1) // 2]
    for part, means in ((np.s_[:], expected["mean"]), (quarter, expected["top_left_mean"])):
        if means and not np.allclose(values[part][valid[part]].mean(axis=0, dtype=float) / white, means, atol=0.006):
            return False
    return True


def test_every_sample_agrees_with_its_expected_size_validity_and_colours(shared_data, expected):
    assert len(expected) == 113
    assert [name for name in expected if not agrees(shared_data / "formats" / name, expected[name])] == []


def test_only_stacks_and_the_empty_image_are_refused(shared_data, expected):
    refused = {}
    for name in expected:
        try:
            raster = open_raster(shared_data / "formats" / name, InputSettings(), None)
        except InputError as error:
            refused[name] = str(error)
            continue
        info = raster.info
        tile = raster.read(Window(0, 0, info.rows, info.cols))
        assert tile.pixels.shape == (info.rows, info.cols, info.bands), name
        assert tile.pixels.dtype in (np.uint8, np.uint16, np.float32), name
    assert {name for name, message in refused.items() if "--page" in message} == STACKS
    assert {name for name, message in refused.items() if "no valid pixel" in message} == EMPTY
    assert set(refused) == STACKS | EMPTY
