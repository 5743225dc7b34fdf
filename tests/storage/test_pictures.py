"""Pictures of every kind, as files and as Pillow's images, and what reading them leaves behind."""

import base64
import logging
import struct
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFile, PngImagePlugin

from segtool.data.windows import whole
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage import limits
from segtool.storage.images import read_planes

PICTURE = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
FLAG = np.zeros((64, 96, 3), np.uint8)
FLAG[:32, :48], FLAG[32:] = (200, 40, 40), (40, 40, 200)
# FLAG with orientation 6. The decoder that segtool uses comes without an encoder.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAADRpbG9jAAAA"
    "AERAAAIAAQAAAAABxQABAAAAAAAAAGQAAgAAAAACKQABAAAAAAAAACQAAAA4aWluZgAAAAAAAgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZl"
    "AgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADAaXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH/"
    "/wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoDCBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNj"
    "b2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABgAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEFgQIDBIUA"
    "AAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAJBtZGF0AAAAYCgBrxOAVMiLkX//7EqP/2588Pu6aeRMf/8LfPvEbb/tE2U8HqTYHRelPKwJyDxN"
    "IL8wNzUisoPT6/AmuPD3NZz6Tgvg2S5/J/spH//uhIo/Nm7/+NsiaQKuo7umh25yqAAAAAZFeGlmAABNTQAqAAAACAABARIAAwAAAAEABgAAAAAA"
    "AA=="
)


def tile_of(image):
    (plane,) = read_planes(image, InputSettings(), None)
    return plane.read(whole(plane.info))


def turned_flag(path):
    exif = Image.Exif()
    exif[274] = 6
    path.write_bytes(HEIC) if path.suffix == ".heic" else Image.fromarray(FLAG).save(path, exif=exif)
    return path


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_a_phones_photograph_is_read_upright_and_within_the_limits(tmp_path, monkeypatch, name):
    tile = tile_of(path := turned_flag(tmp_path / name))
    assert tile.is_rgb
    assert np.abs(tile.pixels - np.rot90(FLAG, -1).astype(int)).mean() < 4
    monkeypatch.setattr(limits, "MAX_DECODED_PIXELS", 6000)
    with pytest.raises(InputError, match="over the limit"):
        tile_of(path)


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_a_phones_photograph_that_was_cut_short_is_refused(tmp_path, name):
    content = turned_flag(path := tmp_path / name).read_bytes()
    for length in (20, 200, len(content) - 60):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            tile_of(path)


@pytest.mark.parametrize(
    ("mode", "name"),
    [("P", "a.png"), ("RGBA", "a.png"), ("LA", "a.png"), ("1", "a.png"), ("CMYK", "a.jpg"), ("RGB", "a.tif")],
)
def test_a_pillow_image_is_read_as_its_file_is(tmp_path, mode, name):
    image = (
        Image.fromarray(np.dstack([PICTURE, (PICTURE[..., 0] > 99) * np.uint8(255)]))
        .convert("RGB" if mode == "CMYK" else "RGBA")
        .convert(mode)
    )
    image.getexif()[274] = 6
    image.save(tmp_path / name, exif=image.getexif())
    with Image.open(tmp_path / name) as opened:
        found, expected = tile_of(opened), tile_of(tmp_path / name)
    assert expected.shape == (90, 70)
    np.testing.assert_array_equal(found.pixels, expected.pixels)
    np.testing.assert_array_equal(found.valid, expected.valid)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.gif", "a.bmp", "a.ppm", "a.webp"])
def test_a_cut_file_is_refused_though_the_host_lets_pillow_load_such_files(tmp_path, monkeypatch, name):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    Image.fromarray(PICTURE).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        tile_of(path)
    assert ImageFile.LOAD_TRUNCATED_IMAGES


def test_large_metadata_does_not_cost_a_png_or_its_orientation(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "a" * 3_000_000, zip=True)
    text.add_itxt("comment", "b" * 3_000_000, lang="en", zip=True)
    text.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="3"/>' + " " * 5000)
    Image.fromarray(PICTURE).save(tmp_path / "a.png", pnginfo=text, icc_profile=bytes(3_000_000))
    np.testing.assert_array_equal(tile_of(tmp_path / "a.png").pixels, PICTURE[::-1, ::-1])


def test_reading_in_several_threads_warns_of_nothing_and_leaves_the_host_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 5000)  # as if the picture had 100 megapixels
    Image.fromarray(PICTURE).save(tmp_path / "exif.jpg", exif=b"Exif\0\0II*\0" + struct.pack("<IH", 8, 99))
    tifffile.imwrite(tmp_path / "nowhere.tif", PICTURE, extratags=[(42113, "s", 0, "0", True)])

    def state():
        return list(warnings.filters), list(logging.getLogger("tifffile").handlers)

    tile_of(tmp_path / "nowhere.tif")  # a library may add filters when it is imported
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(4) as pool:
        before = state()
        assert {tile.shape for tile in pool.map(tile_of, [*tmp_path.iterdir()] * 10)} == {(70, 90)}
        assert state() == before


def test_formats_that_cannot_be_read_are_refused_with_a_way_out(tmp_path):
    tifffile.imwrite(tmp_path / "a.NEF", PICTURE)
    (tmp_path / "a.czi").write_bytes(b"ZISRAWFILE" + bytes(2000))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="to TIFF or PNG"):
            tile_of(path)
