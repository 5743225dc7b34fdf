"""Masks and truths: on other grids, with soft edges, and with their stored values."""

import json

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.warp import transform
from scipy.io import savemat

from segtool.data.raster import Window
from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage import grids
from segtool.storage.images import read_planes
from segtool.storage.inputs import find_inputs
from segtool.storage.label_files import read_pair, read_truths

RANDOM = np.random.default_rng(0).integers(0, 4, (90, 120), np.uint8)
DISC = np.hypot(*np.ogrid[-45:45, -60:60]) < 33
CLASSES = (np.arange(120) // 43 * 100 * ~DISC + 20).astype(np.uint8)
UTM, GRID = "EPSG:32617", rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)
OTHER_GRIDS = {
    "shifted": (UTM, GRID * rasterio.Affine.translation(40, -20)),
    "coarser": (UTM, GRID * rasterio.Affine.scale(3)),
    "finer and turned": (UTM, GRID * rasterio.Affine.rotation(20) * rasterio.Affine.scale(0.3)),
    "in degrees": ("EPSG:4326", rasterio.Affine(3e-4, 0, -81.01, 0, -3e-4, 36.15)),
}


def write(path, band, crs=UTM, grid=GRID, **options):
    with rasterio.open(path, "w", "GTiff", *band.shape[::-1], 1, crs, grid, band.dtype, **options) as dataset:
        dataset.write(band, 1)
    return path


def kept(image, mask):
    (plane,) = read_planes(image, InputSettings(), mask)
    return plane.read(whole(plane.info)).valid


@pytest.mark.parametrize("other", OTHER_GRIDS)
def test_a_mask_or_truth_on_another_grid_gives_what_gdal_samples_at_each_pixel(tmp_path, monkeypatch, other):
    monkeypatch.setattr(grids, "READ_PIXELS", 2000)
    image, mask = (
        write(tmp_path / "a.tif", RANDOM[:40, :50]),
        write(tmp_path / "b.tif", RANDOM + 1, *OTHER_GRIDS[other], nodata=1),
    )
    rows, cols = np.indices((40, 50)).reshape(2, -1) + 0.5
    with rasterio.open(mask) as dataset:
        points = zip(*transform(UTM, dataset.crs, *(GRID * (cols, rows))), strict=True)
        expected = np.reshape(list(dataset.sample(points)), (40, 50))
    assert 0 < np.mean(expected > 1) < 0.8
    (plane,) = read_planes(image, InputSettings(), mask)
    assert "onto the grid" in plane.info.notes[0]
    np.testing.assert_array_equal(plane.read(Window(3, 5, 37, 45)).valid, expected[3:, 5:] > 1)
    pair = read_pair(image, mask)
    np.testing.assert_array_equal(pair.known[0], expected > 1)
    np.testing.assert_array_equal(pair.truths[0][expected > 1], expected[expected > 1])


def test_a_mask_or_truth_that_lies_elsewhere_is_refused(tmp_path):
    image = write(tmp_path / "a.tif", RANDOM)
    for place in ((UTM, GRID * rasterio.Affine.translation(120, 0)), ("EPSG:32618", GRID)):
        for read in (kept, read_pair):
            with pytest.raises(InputError, match="do not meet"):
                read(image, write(tmp_path / "b.tif", RANDOM, *place))
    assert read_pair(image, write(tmp_path / "b.tif", RANDOM)).notes == ()


def test_a_truths_nodata_and_nan_are_not_known(tmp_path):
    truth = np.choose(RANDOM, [-99999, np.nan, 0, 7]).astype(np.float32)
    pair = read_pair(RANDOM, write(tmp_path / "a.tif", truth, nodata=-99999))
    np.testing.assert_array_equal(pair.known[0], RANDOM > 1)
    assert "left out" in pair.notes[0]


@pytest.mark.parametrize(
    ("name", "blur", "tone"), [("a.jpg", 0.1, 255), ("a.jpg", 0.1, 90), ("a.webp", 0.1, 255), ("a.png", 1, 255)]
)
def test_a_mask_or_truth_of_two_tones_survives_compression_and_soft_edges(tmp_path, name, blur, tone):
    Image.fromarray(cv2.GaussianBlur(DISC * np.uint8(tone), (0, 0), blur)).save(tmp_path / name)
    pair = read_pair(RANDOM, tmp_path / name)
    assert len(np.unique(pair.truths[0])) == 2
    assert "were taken as 0" in pair.notes[0]
    for found in (kept(RANDOM, tmp_path / name), pair.truths[0] > 0):
        assert np.count_nonzero(found != DISC) <= 10


@pytest.mark.parametrize(("name", "blur", "cause"), [("a.jpg", 0.1, "lossy compression"), ("a.png", 1, "soft edges")])
def test_a_blurred_truth_of_more_classes_is_refused_with_the_cause(tmp_path, name, blur, cause):
    Image.fromarray(cv2.GaussianBlur(CLASSES, (0, 0), blur)).save(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        read_truths(tmp_path / name)


def test_tiny_objects_and_a_cut_out_photograph_are_not_taken_for_blur(tmp_path):
    objects = np.zeros((90, 120), np.uint8)
    objects[::9, ::8] = np.arange(1, 151).reshape(10, 15)
    photograph = DISC * np.random.default_rng(0).integers(1, 256, DISC.shape, np.uint8)
    for array in (objects, photograph):
        Image.fromarray(array).save(tmp_path / "a.png")
        np.testing.assert_array_equal(kept(RANDOM, tmp_path / "a.png"), array > 0)
    Image.fromarray(objects).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_truths(tmp_path / "a.png"), [objects])


def test_a_truth_has_its_stored_values(tmp_path):
    (tmp_path / "a.pgm").write_text("P2 120 90 3\n" + " ".join(map(str, RANDOM.flat)))
    (tmp_path / "deep.pgm").write_text("P2 120 90 1000\n" + " ".join(map(str, RANDOM.flat)))
    savemat(tmp_path / "a.mat", {"labels": RANDOM, "colours": np.eye(4, 3)})
    for bits in (2, 4):
        with rasterio.open(tmp_path / f"{bits}.png", "w", "PNG", 120, 90, 1, UTM, GRID, "uint8", nbits=bits) as file:
            file.write(RANDOM, 1)
    for name in ("a.pgm", "deep.pgm", "a.mat", "2.png", "4.png"):
        np.testing.assert_array_equal(read_truths(tmp_path / name), [RANDOM])


def test_polygons_in_a_folder_of_masks_serve_the_image_of_their_name(tmp_path):
    Image.fromarray(RANDOM).save(tmp_path / "a.png")
    (tmp_path / "masks").mkdir()
    square = {"type": "Polygon", "coordinates": [[[10, 20], [40, 20], [40, 30], [10, 30], [10, 20]]]}
    (tmp_path / "masks/a.geojson").write_text(json.dumps(square))
    (image,) = find_inputs([str(tmp_path / "a.png")], tmp_path / "masks").inputs
    valid = kept(image.path, image.mask)
    assert valid.sum() == valid[20:30, 10:40].sum() == 300
