import csv
import json
import os
import sys
import warnings
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from rasterio.crs import CRS
from scipy import ndimage
from skimage import measure

from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps
from segtool.data.legend import Legend
from segtool.data.raster import Georeference, PixelSize, Stack
from segtool.data.windows import read_all, split, whole
from segtool.errors import InputError, OutputError
from segtool.labelmaps import run_lengths
from segtool.report.overlay import display
from segtool.report.palette import class_colours, hex_colours
from segtool.runs import previews
from segtool.runs.outputs import write_maps
from segtool.settings.root import Settings
from segtool.settings.run import InputSettings, OutputSettings
from segtool.storage import geojson, maps
from segtool.storage.arrays import array_raster
from segtool.storage.run_folder import RunFolder
from tests.reference.regions import blobs, region_map

LEVELS = np.array([[0, 1, 1, 1, 1], [0, 1, 2, 1, 1], [0, 1, 2, 3, 1], [0, 1, 2, 3, 4]], np.uint8)
SAVED = ("colour", "regions", "confidence")
NAMED = Legend((2, 7, 200), ('=1+1, "α"\n', r"$\nosuchcommand{$ 50%", ""), ("#ff0080", "", ""))
LEAVES = blobs(0, (600, 310), 5, 4)
LABELS = LEVELS[2][LEAVES]
UTM = Georeference(CRS.from_epsg(32618).to_wkt(), (30, 0, 500_000, 0, -30, 4_000_000))


def write(root, leaves=LEAVES, tile=9999, place=None, save=SAVED, through=iter, legend=None, **known):
    """Write (..., rows, cols) leaves, of an image of which `known` is known."""
    planes = leaves.reshape(-1, *leaves.shape[-2:])
    rasters = [array_raster(plane * 50, InputSettings(), None) for plane in planes]
    rasters = [replace(raster, info=replace(raster.info, georeference=place, **known)) for raster in rasters]
    legend = legend or Legend.plain(3)
    model = SimpleNamespace(legend=legend, hierarchy=Hierarchy(LEVELS, np.zeros(4)))

    def tiles(plane):
        everything = LabelMaps(
            np.array([0, *legend.ids], np.uint8)[LEVELS[2]][plane], plane, (plane > 0) * np.uint8(51)
        )
        for window in split(whole(rasters[0].info), tile):
            yield window, everything.each(lambda whole, window=window: whole[window.slices].copy())

    settings = Settings(output=OutputSettings(tuple(save)))
    return write_maps(RunFolder(root), "a", rasters, model, map(through, map(tiles, planes)), settings, [2, 4])


def read(path):
    return tifffile.imread(path) if path.suffix == ".tif" else np.array(Image.open(path))


@pytest.mark.parametrize("tile", [9999, 170])
@pytest.mark.parametrize(("place", "suffix"), [(None, ".png"), (UTM, ".tif")])
def test_every_map_and_figure_is_right_however_the_image_is_tiled(tmp_path, tile, place, suffix):
    written, folder = write(tmp_path, tile=tile, place=place), RunFolder(tmp_path)
    assert (written.failed_outputs, written.unit) == ({}, "m2" if place else "px")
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
        assert entry.size == pytest.approx(entry.pixels * (900 if place else 1))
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
    monkeypatch.setattr(previews, "OVERLAY_SIDE", 200)
    write(tmp_path, tile=170)
    assert np.array_equal(read(tmp_path / "labels" / "a.tif"), LABELS)
    overlay = read(tmp_path / "overlays" / "a.jpg")
    assert overlay.shape == (200, 104, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_folder_whose_name_is_not_utf8_takes_a_geotiff(tmp_path):
    root = tmp_path / os.fsdecode(b"caf\xe9")
    assert not write(root, place=UTM, save=["geojson"]).failed_outputs
    assert np.array_equal(read(root / "labels" / "a.tif"), LABELS)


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


def test_a_further_output_that_fails_costs_only_its_own_file(tmp_path, monkeypatch):
    def failing(*_):
        yield b"{"
        raise ValueError("no\nway")

    monkeypatch.setattr(geojson, "geojson", failing)
    assert write(tmp_path, save=["geojson", "objects"]).failed_outputs == {"geojson": "ValueError: no way"}
    assert np.array_equal(read(tmp_path / "labels" / "a.png"), LABELS)
    assert (tmp_path / "objects" / "a.csv").exists() and not list((tmp_path / "geojson").iterdir())


def test_no_warning_filter_is_left_behind(tmp_path):
    write(tmp_path, LEAVES[:50], place=UTM, save=["geojson"])  # some libraries add their own when they are imported
    with warnings.catch_warnings():
        warnings.resetwarnings()
        write(tmp_path, LEAVES[:50], place=UTM, save=["geojson"])
        assert not warnings.filters


def test_the_legends_ids_names_and_colours_reach_every_output(tmp_path):
    written = write(tmp_path, place=UTM, save=["colour", "geojson", "objects", "figure"], legend=NAMED)
    assert not written.failed_outputs
    labels, colours = np.array([0, 2, 7, 200])[LABELS], ["#ff0080", *(hex_colours(200)[one] for one in (7, 200))]
    expected = set(zip(NAMED.ids, NAMED.names, colours, strict=True))
    assert {(entry.id, entry.name, entry.colour) for entry in written.classes} == expected
    assert [entry.pixels for entry in written.classes] == np.bincount(LABELS.ravel())[1:].tolist()
    with rasterio.open(tmp_path / "labels" / "a.tif") as file:
        assert np.array_equal(file.read(1), labels)
        assert file.colormap(1)[2] == (255, 0, 128, 255)
    assert (read(tmp_path / "colour" / "a.tif")[labels == 2] == (255, 0, 128)).all()
    red, green, _ = np.median(read(tmp_path / "overlays" / "a.jpg")[labels == 2], axis=0)
    assert red > green + 80
    features = json.loads((tmp_path / "geojson" / "a.geojson").read_text())["features"]
    assert {tuple(f["properties"][key] for key in ("class", "name", "colour")) for f in features} == expected
    assert {row["name"] for row in objects(tmp_path)} == {"'" + NAMED.names[0], NAMED.names[1], ""}
    assert (read(tmp_path / "figures" / "a.png")[..., :3] == (255, 0, 128)).all(axis=2).mean() > 0.05
    assert (tmp_path / "figures" / "a.pdf").read_bytes().startswith(b"%PDF")


def objects(root):
    with (root / "objects" / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        return sorted(csv.DictReader(file), key=lambda row: int(row["id"]))


def assert_as_regionprops(rows, labels, spacing, unit):
    axes, ids = ("plane", "row", "col")[-labels.ndim :], measure.label(labels)
    found = zip(rows, measure.regionprops(ids, labels), measure.regionprops(ids, spacing=spacing), strict=True)
    near_nothing = set(ids[ndimage.binary_dilation(labels == 0, np.ones((3,) * labels.ndim), border_value=1)])
    for row, region, scaled in found:
        assert (int(row["class"]), int(row["pixels"]), row["unit"]) == (region.intensity_max, region.area, unit)
        assert float(row["size"]) == pytest.approx(scaled.area)
        assert float(row["diameter"]) == pytest.approx(scaled.equivalent_diameter_area)
        assert [float(row[f"centre_{axis}"]) for axis in axes] == pytest.approx(region.centroid, abs=0.00051)
        assert tuple(int(row[f"{end}_{axis}"]) for end in ("min", "max") for axis in axes) == region.bbox
        assert int(row["touches_edge"]) == (region.label in near_nothing)
    assert {row["touches_edge"] for row in rows} == {"0", "1"}


@pytest.mark.parametrize(("tile", "block_rows"), [(9999, 9999), (170, 23)])
def test_objects_agree_with_regionprops_and_with_the_map_of_regions(tmp_path, tile, block_rows, monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 310 * block_rows)
    written = write(tmp_path, tile=tile, save=["objects", "regions"], pixel_size=PixelSize(0.002, 0.003))
    rows = objects(tmp_path)
    assert_as_regionprops(rows, LABELS, (0.003, 0.002), "um2")
    assert [int(row["id"]) for row in rows] == list(range(1, len(rows) + 1))
    assert np.array_equal(read(tmp_path / "regions" / "a.png"), measure.label(LABELS))
    assert [entry.size for entry in written.classes] == pytest.approx(np.bincount(LABELS.ravel())[1:] * 6e-6)


def grains(*shape):
    """Return leaves in which small regions of the classes 2 and 3, and a little without data, lie in class 1."""
    return np.random.default_rng(0).choice(5, shape, p=[0.002, 0.8, 0.05, 0.05, 0.098]).astype(np.uint8)


@pytest.mark.parametrize("tile", [9999, 20])
@pytest.mark.parametrize("planes", [3, 8])
def test_a_volume_is_one_stack_with_its_calibration_and_its_regions_join_across_depth(tmp_path, tile, planes):
    leaves, known = grains(planes, 30, 41), {"stack": Stack("Z", (planes,)), "pixel_size": PixelSize(0.25, 0.5, 2)}
    written, labels = (
        write(tmp_path, leaves, tile, save=[*SAVED, "objects", "geojson", "figure"], **known),
        LEVELS[2][leaves],
    )
    assert (written.failed_outputs, written.unit) == ({}, "um3")
    with tifffile.TiffFile(tmp_path / "labels" / "a.tif") as file:
        assert (file.series[0].axes, file.pages[0].resolution) == ("ZYX", (4, 2))
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == ("um", 2)
        assert np.array_equal(file.asarray(), labels)
    assert np.array_equal(read(tmp_path / "levels" / "a" / "k04.tif"), leaves)
    assert np.array_equal(read(tmp_path / "colour" / "a.tif"), class_colours(3)[labels])
    assert np.array_equal(read(tmp_path / "confidence" / "a.tif"), 51 * (labels > 0))
    assert np.array_equal(read(tmp_path / "regions" / "a.tif"), measure.label(labels))
    assert_as_regionprops(objects(tmp_path), labels, (2, 0.5, 0.25), "um3")
    for entry in written.classes:
        assert (entry.size, entry.regions) == ((labels == entry.id).sum() / 4, measure.label(labels == entry.id).max())
    features = json.loads((tmp_path / "geojson" / "a.geojson").read_text())["features"]
    by_plane = np.bincount(
        *zip(*((f["properties"]["plane"], f["properties"]["pixels"]) for f in features), strict=True)
    )
    assert np.array_equal(by_plane, np.count_nonzero(labels, axis=(1, 2)))
    rows, cols = read(tmp_path / "overlays" / "a.jpg").shape[:2]
    assert (rows // 46, cols // 41) == (min(planes, 6) // 3, 3)


@pytest.mark.parametrize(("axes", "shape", "unit"), [("T", (4,), "um2"), ("TZ", (2, 3), "um3")])
def test_regions_do_not_join_across_time(tmp_path, axes, shape, unit):
    leaves, known = grains(*shape, 30, 41), {"stack": Stack(axes, shape, 1.5), "pixel_size": PixelSize(1, 1, 1)}
    written, labels = write(tmp_path, leaves, save=["objects", "regions"], **known), LEVELS[2][leaves]
    with tifffile.TiffFile(tmp_path / "labels" / "a.tif") as file:
        assert (file.series[0].axes, file.imagej_metadata["finterval"]) == (axes + "YX", 1.5)
        assert np.array_equal(file.asarray(), labels)
    rows, ids = objects(tmp_path), read(tmp_path / "regions" / "a.tif")
    for frame, in_frame in enumerate(labels):
        own = [row for row in rows if int(row["frame"]) == frame]
        assert_as_regionprops(own, in_frame, 1, unit)
        assert [int(row["id"]) for row in own] == np.unique(ids[frame][in_frame > 0]).tolist()
    assert sum(entry.regions for entry in written.classes) == len(rows) == ids.max()


def test_a_volume_whose_planes_are_an_unknown_distance_apart_is_measured_in_voxels(tmp_path):
    written = write(tmp_path, grains(3, 9, 9), stack=Stack("Z", (3,)), pixel_size=PixelSize(0.5, 0.5))
    assert (written.unit, written.classes[0].size) == ("px", written.classes[0].pixels)


def test_a_large_overlay_keeps_its_detail_and_gets_a_thumbnail(tmp_path):
    write(tmp_path, np.ones((40, 6000), np.uint8), save=[])
    widths = [read(tmp_path / folder / "a.jpg").shape[1] for folder in ("overlays", "previews", "thumbnails")]
    assert widths == [3000, 3000, 512]


def test_the_preview_of_many_bands_is_that_of_the_whole_image(monkeypatch):
    monkeypatch.setattr(previews, "SAMPLES_AT_ONCE", 2000)
    pixels = np.random.default_rng(0).random((50, 60, 9), np.float32)
    pixels[:9, :9] = np.nan
    raster = array_raster(pixels, InputSettings(), None)
    tile, _ = previews.reduced(raster, [LabelMaps(np.ones((50, 60), np.uint8))], 60)
    assert np.array_equal(display(tile), display(read_all(raster)))
