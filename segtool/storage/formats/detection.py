"""Which reader a file needs, told by its first bytes."""

import logging
import re
from pathlib import Path

from segtool.errors import InputError
from segtool.storage.source import Source, decoding

SIGNATURES = {
    "Png": rb"\x89PNG",
    "Jpeg": rb"\xff\xd8\xff",
    "Tiff": rb"II[*+]\0|MM\0[*+]",
    "Bmp": rb"BM",
    "Gif": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "Ppm": rb"P[1-6f]\s",
    "Npy": rb"\x93NUMPY",
}

for library in ("tifffile", "imagecodecs"):  # they would print their remarks on ordinary files; what matters is raised
    logging.getLogger(library).addHandler(logging.NullHandler())


def open_source(path: Path, page: int | None, *, indices: bool) -> Source:
    """Open one plane of an image file. With `indices`, a palette image gives its indices and not its colours."""
    with decoding(str(path)):
        kind = _detect(path)
        if kind == "Tiff":
            from segtool.storage.formats.tiff import open_tiff

            return open_tiff(path, page, indices)
        if kind == "Npy":
            from segtool.storage.formats.npy import open_npy

            return open_npy(path, page)
        from segtool.storage.formats.pictures import open_picture

        return open_picture(path, kind, page, indices)


def _detect(path: Path) -> str:
    if path.exists() and not path.is_file():  # opening a pipe would wait for ever
        raise InputError(f"{path} is not a regular file")
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise InputError(f"{path} is empty")
    for kind, signature in SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    raise InputError(f"{path} is not an image in a supported format: PNG, JPEG, TIFF, BMP, GIF, WebP, PNM or .npy")
