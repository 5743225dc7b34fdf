import os
import pickle
import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image, ImageOps

from segtool.data.raster import Window
from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage import source
from segtool.storage.formats import blocks, tiff_blocks
from segtool.storage.images import open_raster

PICTURE = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
GREY = PICTURE[..., 0]
PLACE = {"crs": "EPSG:32617", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}


def tile_of(path, mask=None, **settings):
    raster = open_raster(path, InputSettings(**settings), mask)
    return raster.read(whole(raster.info))


def write_geotiff(path, array, mask=None, **options):
    rows, cols, count = array.shape
    with rasterio.open(path, "w", "GTiff", cols, rows, count, dtype=array.dtype, **PLACE, **options) as dataset:
        dataset.write(array.transpose(2, 0, 1))
        if mask is not None:
            dataset.write_mask(mask)
    return path


@pytest.fixture
def by_windows(monkeypatch):
    """Treat small files as large ones, whose strips are kept only in part."""
    monkeypatch.setattr(source, "HELD_BYTES", 0)
    for name, value in {"KEPT_ROWS": 20, "KEPT_BYTES": 0, "LEAST_KEPT_COLUMNS": 40}.items():
        monkeypatch.setattr(blocks, name, value)


def assert_windows_match(raster, expected):
    rng = np.random.default_rng(0)
    windows = []
    for _ in range(30):
        top, left = rng.integers(expected.shape[:2])
        windows.append(Window(top, left, *rng.integers(1, np.subtract(expected.shape[:2], (top, left)) + 1)))
    with ThreadPoolExecutor(3) as pool:
        for window, tile in zip(windows, pool.map(raster.read, windows), strict=True):
            np.testing.assert_array_equal(tile.pixels, expected[window.slices])


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    "layout",
    [{}, {"byteorder": ">"}, {"tile": (16, 32)}, {"compression": "lzw", "rowsperstrip": 3, "predictor": True}],
)
def test_windows_of_any_tiff_layout_are_crops_of_the_image(tmp_path, by_windows, layout, planar):
    deep = PICTURE * np.uint16(255)
    stored, order = (deep.transpose(2, 0, 1), "separate") if planar else (deep, "contig")
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", planarconfig=order, **layout)
    assert_windows_match(open_raster(tmp_path / "a.tif", InputSettings(), None), deep)


def test_windows_of_an_npy_file_are_crops_of_the_array(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(PICTURE))
    assert_windows_match(open_raster(tmp_path / "a.npy", InputSettings(), None), PICTURE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_as_pillow_applies_it(tmp_path, by_windows, orientation):
    image = Image.fromarray(PICTURE)
    image.getexif()[274] = orientation
    image.save(tmp_path / "a.png", exif=image.getexif())
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, extratags=[(274, "H", 1, orientation)])
    for name in ("a.png", "a.tif"):
        raster = open_raster(tmp_path / name, InputSettings(), None)
        assert_windows_match(raster, np.array(ImageOps.exif_transpose(image)))


def test_a_row_of_windows_decodes_each_strip_once(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "HELD_BYTES", 0)
    decoded, decode = [], tiff_blocks.Blocks._block
    monkeypatch.setattr(tiff_blocks.Blocks, "_block", lambda *arguments: decoded.append(1) or decode(*arguments))
    tifffile.imwrite(tmp_path / "a.tif", PICTURE, compression="zlib", rowsperstrip=1)
    raster = open_raster(tmp_path / "a.tif", InputSettings(), None)
    for left in range(0, 90, 10):
        raster.read(Window(0, left, 70, 10))
    assert len(decoded) == 70


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take no such file name")
def test_a_geotiff_with_any_name_reports_its_place(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", PICTURE).rename(tmp_path / os.fsdecode(b"zip:caf\xe9 1!.JPG"))
    place = open_raster(path, InputSettings(), None).info.georeference
    assert (rasterio.CRS.from_wkt(place.crs), place.transform) == (PLACE["crs"], PLACE["transform"][:6])


def test_a_world_file_places_a_plain_tiff(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PICTURE)
    assert open_raster(tmp_path / "a.tif", InputSettings(), None).info.georeference is None
    (tmp_path / "a.tfw").write_text("2\n0\n0\n-2\n101\n199\n")
    assert open_raster(tmp_path / "a.tif", InputSettings(), None).info.georeference.transform == (2, 0, 100, 0, -2, 200)


@pytest.mark.parametrize(("dtype", "nodata", "valid"), [("u1", 0, [0, 1, 1]), ("i2", -9999, [0, 0, 1])])
def test_nodata_in_one_band_counts_unless_it_is_an_ordinary_value(tmp_path, dtype, nodata, valid):
    array = np.array([[[nodata, nodata], [nodata, 5], [7, 5]]], dtype)
    assert tile_of(write_geotiff(tmp_path / "a.tif", array, nodata=nodata)).valid.tolist() == [valid]


def test_an_internal_mask_is_validity_and_no_second_plane(tmp_path, by_windows):
    np.testing.assert_array_equal(tile_of(write_geotiff(tmp_path / "a.tif", PICTURE, GREY > 99)).valid, GREY > 99)


def test_blocks_that_a_sparse_file_leaves_out_are_no_data(tmp_path):
    array = np.full((32, 32, 1), -9999, np.float32)
    array[:16, :16] = 0.5
    options = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True, "nodata": -9999}
    np.testing.assert_array_equal(tile_of(write_geotiff(tmp_path / "a.tif", array, **options)).valid, array[..., 0] > 0)


def test_a_palette_mask_is_read_as_indices(tmp_path, by_windows):
    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    mask = Image.fromarray((GREY > 99).astype(np.uint8))
    mask.putpalette([255, 255, 255, 0, 0, 0])
    for name in ("mask.png", "mask.tif"):
        mask.save(tmp_path / name)
        np.testing.assert_array_equal(tile_of(tmp_path / "a.png", tmp_path / name).valid, GREY > 99)


@pytest.mark.parametrize(
    ("options", "axes"),
    [({"imagej": True}, "ZCYX"), ({"imagej": True, "truncate": True}, "ZCYX"), ({"ome": True}, "CZYX")],
)
def test_channels_are_bands_and_depth_is_a_stack(tmp_path, options, axes):
    stack = np.stack([PICTURE, ~PICTURE]).transpose(["ZYXC".index(axis) for axis in axes])
    tifffile.imwrite(tmp_path / "a.tif", stack, photometric="minisblack", metadata={"axes": axes}, **options)
    with pytest.raises(InputError, match="stack or animation of 2 planes"):
        tile_of(tmp_path / "a.tif")
    tile = tile_of(tmp_path / "a.tif", page=2)
    assert not tile.is_rgb
    np.testing.assert_array_equal(tile.pixels, ~PICTURE)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp", "a.tif"])
def test_a_page_is_chosen_from_an_animation(tmp_path, name):
    Image.fromarray(GREY).save(tmp_path / name, save_all=True, append_images=[Image.fromarray(~GREY)], lossless=True)
    np.testing.assert_array_equal(tile_of(tmp_path / name, page=2).pixels[..., 0], ~GREY)
    for page, message in ((None, "--page"), (3, "no page 3")):
        with pytest.raises(InputError, match=message):
            tile_of(tmp_path / name, page=page)


def test_a_thumbnail_is_no_second_plane(tmp_path):
    for image in (PICTURE, PICTURE[::4, ::4]):
        tifffile.imwrite(tmp_path / "a.tif", image, append=True)
    assert tile_of(tmp_path / "a.tif").shape == (70, 90)
    assert tile_of(tmp_path / "a.tif", page=2).shape == (18, 23)


def test_a_raster_is_pickled_by_path_and_notices_a_changed_file(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    raster = open_raster(tmp_path / "a.png", InputSettings(), None)
    assert len(pickle.dumps(raster)) < 1000
    assert_windows_match(pickle.loads(pickle.dumps(raster)), PICTURE)
    closed = open_raster(tmp_path / "a.png", InputSettings(bands=(1,)), None).closed
    Image.fromarray(GREY).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="changed"):
        closed.read(Window(0, 0, 1, 1))


WRITERS = {
    **dict.fromkeys(
        ["png", "jpg", "bmp", "gif", "webp", "ppm", "tif"], lambda path: Image.fromarray(PICTURE).save(path)
    ),
    "lzw.tif": lambda path: Image.fromarray(PICTURE).save(path, compression="tiff_lzw"),
    "tiled.tif": lambda path: tifffile.imwrite(path, PICTURE, tile=(16, 16), compression="jpeg"),
    "deep.png": lambda path: Image.fromarray(GREY * np.uint16(257)).save(path, transparency=0),
    "deep.ppm": lambda path: path.write_bytes(b"P6 90 70 4095\n" + PICTURE.astype(">u2").tobytes()),
    "npy": lambda path: np.save(path, PICTURE),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_was_cut_short_is_refused_in_one_line(tmp_path, capfd, suffix):
    path = tmp_path / f"a.{suffix}"
    WRITERS[suffix](path)
    assert tile_of(path).shape == (70, 90)
    content = path.read_bytes()
    for length in (0, 3, 9, 30, 130, len(content) // 2, len(content) * 98 // 100):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"^[^\n]*a\.[^\n]* is (empty|not an image|damaged)[^\n]*$"):
            open_raster(path, InputSettings(), None)
    assert capfd.readouterr().err == ""


def write_geotiff_with_late_tags(path):
    with rasterio.open(write_geotiff(path, PICTURE), "r+") as dataset:
        dataset.nodata = 0  # GDAL then moves the tags to the end


@pytest.mark.parametrize(
    "write",
    [
        lambda path: tifffile.imwrite(path, PICTURE.transpose(2, 0, 1), imagej=True, metadata={"axes": "CYX"}),
        lambda path: tifffile.imwrite(path, PICTURE.transpose(2, 0, 1), ome=True, photometric="minisblack"),
        lambda path: Image.fromarray(GREY).save(path, save_all=True, append_images=[Image.fromarray(GREY)]),
        lambda path: write_geotiff(path, PICTURE, GREY > 99),
        write_geotiff_with_late_tags,
    ],
    ids=["imagej", "ome", "stack", "mask", "tags"],
)
def test_a_tiff_that_was_cut_short_never_passes_for_one_with_fewer_bands_pages_or_tags(tmp_path, write):
    def reading():
        try:
            raster = open_raster(path, InputSettings(), None)
        except InputError:
            return None
        tile = raster.read(whole(raster.info))
        return raster.info, tile.pixels.tobytes(), np.count_nonzero(tile.valid)

    write(path := tmp_path / "a.tif")
    content, expected = path.read_bytes(), reading()
    for length in (*range(0, len(content), 499), *range(len(content) - 600, len(content), 13)):
        path.write_bytes(content[:length])
        assert reading() in (None, expected), length


def test_what_is_no_image_file_is_refused_with_the_reason(tmp_path):
    (tmp_path / "text.png").write_text("hello")
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    reasons = {
        "absent.png": "No such file|File not found",
        "text.png": "not an image",
        ".": "not a regular",
        "objects.npy": "objects",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            tile_of(tmp_path / name)


def enormous_files(folder):
    """Small files whose headers declare far more than they hold."""
    for side in (15_000, 60_000):
        Image.fromarray(PICTURE).save(folder / "a.png")
        content = (folder / "a.png").read_bytes()
        header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
        yield content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    Image.fromarray(PICTURE).save(folder / "a.jpg")
    for side in (15_000, 60_000):
        yield (folder / "a.jpg").read_bytes().replace(struct.pack(">HH", 70, 90), struct.pack(">HH", side, side), 1)
    yield b"P6 9000 9000 65535\n\0\0"
    for layout in ({}, {"compression": "zlib"}, {"tile": (16, 16)}):
        tifffile.imwrite(folder / "a.tif", GREY, metadata=None, **layout)
        with tifffile.TiffFile(folder / "a.tif", mode="r+") as file:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                if tag in file.pages[0].tags:
                    file.pages[0].tags[tag].overwrite(40_000)
        yield (folder / "a.tif").read_bytes()
    options = {"tiled": True, "blockxsize": 4096, "blockysize": 4096, "sparse_ok": True, "compress": "deflate"}
    for side in (100_000, 500_000):
        rasterio.open(folder / "a.tif", "w", "GTiff", side, side, 1, dtype="uint8", **PLACE, **options).close()
        yield (folder / "a.tif").read_bytes()


MEMORY_CAP = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))"
REFUSING = """
import sys
from pathlib import Path
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.images import open_raster
for path in sys.argv[1:]:
    try:
        print("opened", open_raster(Path(path), InputSettings(), None).info)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")
def test_a_small_file_that_declares_an_enormous_image_is_refused_under_a_memory_cap(tmp_path):
    paths = []
    for index, content in enumerate(enormous_files(tmp_path)):
        paths.append(tmp_path / str(index))
        paths[-1].write_bytes(content)
    lines = subprocess.check_output([sys.executable, "-c", MEMORY_CAP + REFUSING, *paths], text=True).splitlines()
    assert [line for line in lines if "limit" not in line and "damaged" not in line] == []
    assert len(lines) == len(paths)


def test_an_ordinary_picture_imports_no_tiff_library(tmp_path):
    Image.fromarray(PICTURE).save(tmp_path / "a.png")
    Image.fromarray(PICTURE).save(tmp_path / "a.jpg")
    script = REFUSING + "print(*{'tifffile', 'imagecodecs', 'rasterio', 'scipy', 'numba'} & set(sys.modules))"
    lines = subprocess.check_output([sys.executable, "-c", script, *tmp_path.iterdir()], text=True).splitlines()
    assert [line[:6] for line in lines] == ["opened", "opened", ""]


def test_a_boolean_stack_masks_each_page_where_it_is_true(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([GREY, GREY]))
    tifffile.imwrite(tmp_path / "mask.tif", np.stack([GREY > 50, GREY > 99]))
    np.testing.assert_array_equal(tile_of(tmp_path / "a.tif", tmp_path / "mask.tif", page=2).valid, GREY > 99)


def test_bands_that_tifffile_wrote_as_narrow_pages_are_bands(tmp_path):
    bands = np.dstack([PICTURE, ~PICTURE])
    tifffile.imwrite(tmp_path / "a.tif", bands)
    np.testing.assert_array_equal(tile_of(tmp_path / "a.tif").pixels, bands)


@pytest.mark.parametrize("options", [{"compress": "lerc"}, {"compress": "lerc_zstd", "tiled": True}])
def test_lerc_keeps_its_holes(tmp_path, options):
    array = np.where(GREY > 99, GREY, np.nan).astype(np.float32)[..., None]
    np.testing.assert_array_equal(tile_of(write_geotiff(tmp_path / "a.tif", array, **options)).valid, GREY > 99)


def test_jpeg_compressed_planes_are_read(tmp_path):
    path = write_geotiff(tmp_path / "a.tif", PICTURE, compress="jpeg", interleave="band", jpeg_quality=100)
    np.testing.assert_allclose(tile_of(path).pixels.astype(int), PICTURE, atol=3)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp"])
def test_faulty_exif_does_not_cost_the_picture(tmp_path, name):
    Image.fromarray(PICTURE).save(tmp_path / name, exif=b"Exif\0\0garbage")
    assert tile_of(tmp_path / name).shape == (70, 90)


@pytest.mark.parametrize("driver", ["GTiff", "ENVI"])
def test_the_strips_that_are_kept_of_many_bands_are_bounded_in_bytes(tmp_path, monkeypatch, driver):
    monkeypatch.setattr(source, "HELD_BYTES", 0)
    monkeypatch.setattr(blocks, "MOST_KEPT_BYTES", 2**18)
    with rasterio.open(tmp_path / "a", "w", driver, 100, 400, 100, dtype="uint8", compress="lzw", **PLACE) as dataset:
        dataset.write(np.ones((100, 400, 100), np.uint8))
    raster = open_raster(tmp_path / "a", InputSettings(), None)
    tracemalloc.start()
    total = sum(int(raster.read(Window(top, 0, 10, 100)).pixels.sum()) for top in range(0, 400, 10))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert total == 4_000_000
    assert kept < 2**19
