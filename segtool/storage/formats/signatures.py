"""Which format a file has, told by its first bytes."""

import re
from pathlib import Path

from segtool.errors import InputError

HEAD_BYTES = 1024  # as many as GDAL looks at
SIGNATURES = {
    "Png": rb"\x89PNG\r\n",
    "Jpeg": rb"\xff\xd8\xff",
    "Tiff": rb"II[*+]\0|MM\0[*+]",
    "Bmp": rb"BM.{12}[\x0c-\x7c]\0\0\0",
    "Gif": rb"GIF8[79]a",
    "WebP": rb"RIFF....WEBP",
    "Ppm": rb"P[1-6f]\s+[#\d]",
    "Npy": rb"\x93NUMPY",
    "Avif": rb"....ftyp(avi[fs]|m[is]f1....(....){0,5}avi[fs])",
    "Heif": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    "Vrt": rb"[^\0]*<VRTDataset",
}


def read_head(path: Path) -> bytes:
    """Return a file's first bytes, or raise an InputError that says why it has none."""
    try:
        if path.exists() and not path.is_file():  # opening a pipe would wait for ever
            raise InputError(f"{path} is not a regular file")
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error
    if not head:
        raise InputError(f"{path} is empty")
    return head


def format_of(path: Path) -> str:
    """Return a key of SIGNATURES, or "Other" for a file that is left to GDAL to recognise."""
    head = read_head(path)
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, head, re.DOTALL)), "Other")
