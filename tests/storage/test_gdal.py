"""Georeferenced rasters, against GDAL's own reading of them."""

import os
import sys

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from PIL import Image
from rasterio.enums import ColorInterp

from segtool.data.raster import Window
from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage import limits, source
from segtool.storage.formats import blocks, gdal_rasters
from segtool.storage.images import open_raster

PLACE = {"crs": "EPSG:32617", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)}
BANDS = np.random.default_rng(0).integers(1, 250, (4, 70, 90), np.uint8)
BANDS[:, :20, :30] = 0
LOSSLESS = {"reversible": True, "quality": 100}
FORMATS = {  # the driver, the number of bands, their type, and options
    "a.tif": ("GTiff", 3, "uint8", {}),
    "baseline.tif": ("GTiff", 1, "int16", {"profile": "baseline"}),
    "cog.tif": ("COG", 1, "float32", {}),
    "lerc.tif": ("GTiff", 3, "uint8", {"compress": "lerc_deflate"}),
    "jpeg.tif": ("GTiff", 3, "uint8", {"compress": "jpeg", "photometric": "minisblack"}),
    "a.png": ("PNG", 3, "uint8", {}),
    "a.jpg": ("JPEG", 1, "uint8", {"worldfile": True}),
    "a.bmp": ("BMP", 3, "uint8", {"worldfile": True}),
    "a.jp2": ("JP2OpenJPEG", 3, "uint16", LOSSLESS),
    "a.dat": ("ENVI", 3, "int16", {}),
    "a.bil": ("EHdr", 2, "uint8", {}),
    "a.img": ("HFA", 3, "float32", {}),
    "a.ers": ("ERS", 2, "uint16", {}),
    "a.ntf": ("NITF", 3, "uint8", {}),
    "a.nc": ("netCDF", 1, "float32", {}),
    "a.asc": ("AAIGrid", 1, "int16", {}),
    "a.sdat": ("SAGA", 1, "float32", {}),
    "a.cub": ("ISIS3", 1, "uint8", {}),
    "a.gpkg": ("GPKG", 1, "float32", {}),
    "a.vrt": ("VRT", 3, "uint8", {}),
}


def write(path, bands, driver="GTiff", **options):
    count, rows, cols = bands.shape
    with rasterio.open(path, "w", driver, cols, rows, count, dtype=bands.dtype, **(PLACE | options)) as dataset:
        dataset.write(bands)
        if count == 4:
            dataset.colorinterp = [ColorInterp.red, ColorInterp.green, ColorInterp.blue, ColorInterp.alpha]
    return path


def write_format(folder, name):
    driver, count, dtype, options = FORMATS[name]
    original = write(folder / "original.tif", BANDS[:count].astype(dtype), nodata=0)
    rasterio.shutil.copy(original, folder / name, driver=driver, **options)
    return folder / name


def tile_of(path, **settings):
    raster = open_raster(path, InputSettings(**settings), None)
    return raster.read(whole(raster.info))


def assert_as_gdal_reads(path, valid_share=None):
    raster = open_raster(path, InputSettings(), None)
    with rasterio.open(path) as dataset:
        values, valid = np.moveaxis(dataset.read(), 0, 2), dataset.dataset_mask() > 0
        place = raster.info.georeference
        assert (place.crs and rasterio.CRS.from_wkt(place.crs), place.transform) == (dataset.crs, dataset.transform[:6])
    assert not dataset.transform.is_identity
    assert valid_share is None or valid.mean() == pytest.approx(valid_share)
    for window in (whole(raster.info), Window(15, 25, 30, 40)):
        tile, shown = raster.read(window), valid[window.slices]
        np.testing.assert_array_equal(True if tile.valid is None else tile.valid, shown)
        np.testing.assert_array_equal(tile.pixels[shown], values[window.slices][shown][:, : raster.info.bands])


@pytest.fixture
def by_windows(monkeypatch):
    monkeypatch.setattr(source, "HELD_BYTES", 0)
    monkeypatch.setattr(blocks, "KEPT_ROWS", 128)
    monkeypatch.setattr(blocks, "kept_columns", lambda _: 40)


@pytest.mark.parametrize("name", FORMATS)
def test_place_valid_pixels_and_values_are_gdals(tmp_path, by_windows, name):
    assert_as_gdal_reads(write_format(tmp_path, name))


@pytest.mark.parametrize("name", FORMATS)
def test_a_raster_that_was_cut_short_is_refused_in_one_line(tmp_path, capfd, name):
    path = write_format(tmp_path, name)
    data = {"a.vrt": tmp_path / "original.tif", "a.ers": tmp_path / "a"}.get(name, path)
    content = data.read_bytes()
    for share in (0.02, 0.5, 0.9):
        data.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match=r"^[^\n]* is (not an image|damaged)[^\n]*$"):
            tile_of(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("limit", "name"), [("MAX_PIXELS", "a.vrt"), ("MAX_PIXELS", "a.dat"), ("MAX_DECODED_PIXELS", "a.jp2")]
)
def test_the_limits_hold(tmp_path, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 6000)
    with pytest.raises(InputError, match="over the limit"):
        tile_of(write_format(tmp_path, name))


def test_a_vrt_that_declares_far_more_than_its_sources_hold_is_refused(tmp_path):
    path = write_format(tmp_path, "a.vrt")
    path.write_text(
        path.read_text().replace('rasterXSize="90" rasterYSize="70"', 'rasterXSize="99999" rasterYSize="99999"')
    )
    with pytest.raises(InputError, match="pixels per byte"):
        tile_of(path)


@pytest.mark.parametrize("names", ["a.tif a.tfw", "a.tif a.wld", "a.tiff a.tiffw", "a.jpg a.JGW", "a.png a.pgw"])
def test_a_world_file_places_a_picture_and_keeps_it_from_being_turned(tmp_path, names):
    image, world = (tmp_path / name for name in names.split())
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(BANDS[0]).save(image, exif=exif)
    world.write_text("0,5\n0\n0\n-0,5\n101\n199\n")
    assert_as_gdal_reads(image)


def test_side_files_overrule_a_tiffs_own_tags(tmp_path):
    path = write(tmp_path / "a.tif", BANDS[:1], nodata=7)
    (tmp_path / "a.tif.aux.xml").write_text(
        "<PAMDataset><SRS>EPSG:32633</SRS><GeoTransform>9,2,0,8,0,-2</GeoTransform>"
        '<PAMRasterBand band="1"><NoDataValue>0</NoDataValue></PAMRasterBand></PAMDataset>'
    )
    assert_as_gdal_reads(path, valid_share=1 - 600 / 6300)
    assert open_raster(path, InputSettings(), None).info.georeference.transform == (2, 0, 9, 0, -2, 8)


@pytest.mark.parametrize("internal", [False, True])
def test_a_mask_band_counts_wherever_it_is_stored(tmp_path, by_windows, internal):
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=internal),
        rasterio.open(write(tmp_path / "a.tif", BANDS[:3]), "r+") as file,
    ):
        file.write_mask(np.tri(70, 90, dtype=bool))
    assert_as_gdal_reads(tmp_path / "a.tif", valid_share=np.tri(70, 90).mean())


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("int16", 32767), ("float32", -3.4028234663852886e38), ("float32", -9.9)]
)
def test_absent_blocks_hold_the_nodata_value(tmp_path, dtype, nodata):
    bands = BANDS[:1].astype(dtype)
    bands[:, 32:] = nodata
    write(tmp_path / "a.tif", bands, nodata=nodata, tiled=True, blockxsize=16, blockysize=16, sparse_ok=True)
    assert_as_gdal_reads(tmp_path / "a.tif", valid_share=32 / 70)


def test_a_vrt_joins_band_files_of_different_types_and_nodata_values(tmp_path):
    first, second = BANDS[:1].astype("int16"), BANDS[1:2].astype("float32")
    first[:, :10], second[:, -7:] = -1, -9999
    bands = ""
    for number, (band, kind, nodata) in enumerate([(first, "Int16", -1), (second, "Float32", -9999)], 1):
        write(tmp_path / f"b{number}.tif", band)
        bands += (
            f'<VRTRasterBand dataType="{kind}" band="{number}"><NoDataValue>{nodata}</NoDataValue><SimpleSource>'
            f'<SourceFilename relativeToVRT="1">b{number}.tif</SourceFilename></SimpleSource></VRTRasterBand>'
        )
    (tmp_path / "a.vrt").write_text(f'<VRTDataset rasterXSize="90" rasterYSize="70">{bands}</VRTDataset>')
    tile = tile_of(tmp_path / "a.vrt")
    np.testing.assert_array_equal(tile.pixels[10:-7], np.dstack([*first, *second])[10:-7])
    assert (tile.valid.sum(), tile_of(tmp_path / "a.vrt", bands=(2,)).valid.sum()) == (53 * 90, 63 * 90)


def test_a_row_of_windows_decodes_each_line_once(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "HELD_BYTES", 0)
    windows, read = [], gdal_rasters._read_stored
    monkeypatch.setattr(gdal_rasters, "_read_stored", lambda *given: windows.append(given[-1]) or read(*given))
    raster = open_raster(write_format(tmp_path, "a.vrt"), InputSettings(), None)
    for left in range(0, 90, 10):
        raster.read(Window(0, left, 70, 10))
    assert sum(window.rows for window in windows) <= 71


@pytest.mark.parametrize("options", [{}, {"compress": "lerc"}, {"driver": "JP2OpenJPEG", **LOSSLESS}])
def test_a_fourth_band_is_opacity_only_if_it_looks_so(tmp_path, options):
    measured = open_raster(write(tmp_path / "a.jp2", BANDS, **options), InputSettings(), None)
    assert (measured.info.bands, measured.read(whole(measured.info)).valid) == (4, None)
    assert "taken as a band" in measured.info.notes[0]
    path = write(tmp_path / "b.jp2", np.stack([*BANDS[:3], (BANDS[3] > 0) * np.uint8(255)]), **options)
    assert_as_gdal_reads(path, valid_share=1 - 600 / 6300)
    assert "taken as opacity" in open_raster(path, InputSettings(), None).info.notes[0]
    assert tile_of(path, bands=(1, 2, 3, 4)).valid is None


def test_a_palette_gives_its_colours(tmp_path):
    with rasterio.open(write(tmp_path / "a.img", BANDS[:1] % 2, "HFA"), "r+") as dataset:
        dataset.write_colormap(1, {0: (255, 0, 0, 255), 1: (0, 0, 255, 255)})
    np.testing.assert_array_equal(tile_of(tmp_path / "a.img").pixels[..., 2], BANDS[0] % 2 * 255)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_ycbcr_has_gdals_colours_and_so_has_a_slide_that_calls_it_rgb(tmp_path):
    stored, studio = np.moveaxis(BANDS[:3], 0, 2), (16, 1, 235, 1, 128, 1, 240, 1, 128, 1, 240, 1)
    for name, tags in (("studio.tif", [(532, "2I", 6, studio)]), ("full.tif", [])):
        tifffile.imwrite(tmp_path / name, stored, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
        with rasterio.open(tmp_path / name) as dataset:
            expected = np.moveaxis(dataset.read(), 0, 2).astype(int)
        np.testing.assert_allclose(tile_of(tmp_path / name).pixels, expected, atol=1)
    options = {"compression": 33003, "compressionargs": {"reversible": True}, "tile": (32, 32)}
    tifffile.imwrite(tmp_path / "a.svs", stored, photometric="rgb", **options)
    np.testing.assert_allclose(tile_of(tmp_path / "a.svs").pixels, expected, atol=1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_side_files_are_found_in_a_folder_whose_name_is_not_utf8(tmp_path):
    (tmp_path / "plain").mkdir()
    for name in ("a.dat", "a.png", "a.vrt"):
        write_format(tmp_path / "plain", name)
    folder = (tmp_path / "plain").rename(tmp_path / os.fsdecode(b"caf\xe9 100%"))
    for name in ("a.dat", "a.png", "a.vrt"):
        raster = open_raster(folder / name, InputSettings(), None)
        assert raster.info.georeference.transform == PLACE["transform"][:6]
        np.testing.assert_array_equal(raster.read(whole(raster.info)).valid, BANDS[0] > 0)


def test_a_vrt_reads_bare_numbers_unless_some_are_missing(tmp_path):
    (tmp_path / "a.raw").write_bytes(content := b"head" + BANDS[0].astype("<u2").tobytes())
    (tmp_path / "a.vrt").write_text(
        '<VRTDataset rasterXSize="90" rasterYSize="70"><VRTRasterBand dataType="UInt16" subClass="VRTRawRasterBand">'
        "<SourceFilename>a.raw</SourceFilename><ImageOffset>4</ImageOffset></VRTRasterBand></VRTDataset>"
    )
    np.testing.assert_array_equal(tile_of(tmp_path / "a.vrt").pixels[..., 0], BANDS[0])
    (tmp_path / "a.raw").write_bytes(content[:-1])
    with pytest.raises(InputError, match="cut short"):
        tile_of(tmp_path / "a.vrt")
