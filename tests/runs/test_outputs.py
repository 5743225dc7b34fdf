import json
import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from rasterio.crs import CRS

from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps
from segtool.data.raster import Georeference
from segtool.data.windows import split, whole
from segtool.errors import InputError, OutputError
from segtool.report.palette import class_colours
from segtool.runs import outputs
from segtool.runs.outputs import write_maps
from segtool.settings.root import Settings
from segtool.settings.run import InputSettings, OutputSettings
from segtool.storage import maps
from segtool.storage.arrays import array_raster
from segtool.storage.run_folder import RunFolder
from tests.reference.regions import blobs, region_map

LEVELS = np.array([[0, 1, 1, 1, 1], [0, 1, 2, 1, 1], [0, 1, 2, 3, 1], [0, 1, 2, 3, 4]], np.uint8)
MODEL = SimpleNamespace(k=3, hierarchy=Hierarchy(LEVELS, np.zeros(4)))
LEAVES = blobs(0, (600, 310), 5, 4)
LABELS = LEVELS[2][LEAVES]
UTM = Georeference(CRS.from_epsg(32618).to_wkt(), (30, 0, 500_000, 0, -30, 4_000_000))


def write(root, leaves=LEAVES, tile=9999, place=None, save=("colour", "regions", "confidence"), through=iter):
    raster = array_raster(leaves * 50, InputSettings(), None)
    raster = replace(raster, info=replace(raster.info, georeference=place))
    everything = LabelMaps(LEVELS[2][leaves], leaves, (leaves > 0) * np.uint8(51))
    tiles = ((w, everything.each(lambda plane, w=w: plane[w.slices].copy())) for w in split(whole(raster.info), tile))
    return write_maps(
        RunFolder(root), "a", raster, MODEL, through(tiles), Settings(output=OutputSettings(save)), [2, 4]
    )


def read(path):
    return tifffile.imread(path) if path.suffix == ".tif" else np.array(Image.open(path))


@pytest.mark.parametrize("tile", [9999, 170])
@pytest.mark.parametrize(("place", "suffix"), [(None, ".png"), (UTM, ".tif")])
def test_every_map_and_figure_is_right_however_the_image_is_tiled(tmp_path, tile, place, suffix):
    written, folder = write(tmp_path, tile=tile, place=place), RunFolder(tmp_path)
    assert set(written.files) == {path for path in tmp_path.rglob("*") if path.is_file()}
    assert np.array_equal(read(folder.labels("a", suffix)), LABELS)
    assert np.array_equal(read(folder.level("a", 2, suffix)), LEVELS[1][LEAVES])
    assert np.array_equal(read(folder.level("a", 4, suffix)), LEAVES)
    assert np.array_equal(read(folder.colour("a", suffix)), class_colours(3)[LABELS])
    assert np.array_equal(read(folder.confidence("a", suffix)), 51 * (LABELS > 0))
    ids = np.unique(np.where(LABELS > 0, region_map(LABELS), -1), return_inverse=True)[1]
    assert ids.max() > 255
    assert np.array_equal(read(folder.regions("a", suffix)), ids)
    assert written.mean_confidence == pytest.approx(0.2)
    for entry in written.classes:
        inside = entry.id == LABELS
        assert (entry.pixels, entry.regions) == (inside.sum(), len(np.unique(ids[inside])))
        assert entry.share == pytest.approx(inside.sum() / np.count_nonzero(LABELS))
        assert entry.ground_area == (place and pytest.approx(900 * entry.pixels))


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32618", UTM.transform),
        ("EPSG:4326", (0.01, 0, 10, 0, 0.01, 50)),
        ("+proj=laea +lat_0=12 +lon_0=34 +ellps=GRS80", (18, 24, 5, 24, -18, 7)),
        (None, (2, 0, 5, 0, -2, 7)),
    ],
)
def test_gdal_finds_the_georeference_nodata_and_colours(tmp_path, crs, transform):
    crs = crs and CRS.from_user_input(crs)
    write(tmp_path, place=Georeference(crs and crs.to_wkt(), transform), save=["geojson"])
    with rasterio.open(tmp_path / "labels" / "a.tif") as file:
        assert (file.crs, file.transform[:6], file.nodata) == (crs, transform, 0)
        assert (file.block_shapes, file.compression.name) == ([(256, 256)], "deflate")
        assert file.colormap(1)[2] == (*class_colours(3)[2], 255)
        assert np.array_equal(file.read(1), LABELS)
    features = json.loads((tmp_path / "geojson" / "a.geojson").read_text())["features"]
    assert sum(feature["properties"]["pixels"] for feature in features) == np.count_nonzero(LABELS)


def test_the_mean_confidence_is_known_though_its_map_is_not_saved(tmp_path):
    assert write(tmp_path, tile=170, save=()).mean_confidence == pytest.approx(0.2)
    assert not (tmp_path / "confidence").exists()


def test_more_regions_than_a_png_can_hold_go_to_a_tiff(tmp_path):
    dots = np.zeros((600, 600), np.uint8)
    dots[::2, ::2] = 1
    write(tmp_path, dots, tile=250)
    assert np.array_equal(read(tmp_path / "regions" / "a.tif")[::2, ::2].ravel(), np.arange(1, 90_001))


def test_a_very_large_image_gets_tiffs_and_a_reduced_overlay(tmp_path, monkeypatch):
    monkeypatch.setattr(maps, "LARGEST_PNG_PIXELS", 1000)
    monkeypatch.setattr(outputs, "OVERLAY_SIDE", 200)
    write(tmp_path, tile=170)
    assert np.array_equal(read(tmp_path / "labels" / "a.tif"), LABELS)
    overlay = read(tmp_path / "overlays" / "a.jpg")
    assert overlay.shape == (200, 104, 3)


def test_a_folder_whose_name_is_not_utf8_takes_a_geotiff(tmp_path):
    written = write(tmp_path / os.fsdecode(b"caf\xe9"), place=UTM, save=["geojson"])
    assert np.array_equal(read(written.files[0]), LABELS)


def test_a_tile_that_fails_leaves_no_file(tmp_path):
    def failing(tiles):
        yield next(tiles)
        raise InputError("cut short")

    with pytest.raises(InputError):
        write(tmp_path, tile=170, through=failing)
    assert not list(tmp_path.iterdir())


def test_a_geotiff_that_cannot_be_finished_is_an_output_error_and_leaves_no_file(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    write(tmp_path / "warm", place=UTM)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))
    try:
        with pytest.raises(OutputError, match=r"cannot write .*a\.tif"):
            write(tmp_path / "full", place=UTM)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list((tmp_path / "full").rglob("*.tif"))
