"""Handing a file to the reader of its format."""

from pathlib import Path

from segtool.errors import InputError
from segtool.storage.formats.signatures import format_of
from segtool.storage.source import Contents, Reading, decoding
from segtool.storage.suffixes import CAMERA_RAW_SUFFIXES


def open_contents(path: Path, reading: Reading) -> Contents:
    """Open an image file, whatever its name, or raise an InputError that says why not."""
    kind = format_of(path)
    if path.suffix.lower() in CAMERA_RAW_SUFFIXES and kind in ("Tiff", "Other"):  # as a TIFF, it shows its thumbnail
        raise InputError(f"{path} is a camera's raw file, which segtool does not read; develop it to TIFF or PNG")
    if kind == "Tiff":
        from segtool.storage.formats.tiff import open_tiff as reader
    elif kind == "Npy":
        from segtool.storage.formats.npy import open_npy as reader
    elif kind == "Heif":
        from segtool.storage.formats.heif import open_heif as reader
    elif kind in ("Vrt", "Other"):
        from segtool.storage.formats.gdal_rasters import open_gdal as reader
    else:
        from segtool.storage.formats.pictures import open_picture as reader
    with decoding(str(path)):
        return reader(path, reading)
