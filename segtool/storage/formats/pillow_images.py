"""An image that Pillow has opened, as a viewer shows it."""

import struct
from typing import Any

import numpy as np
from PIL import ExifTags

from segtool.data.arrays import Array
from segtool.storage.source import Source, array_source

STRIP_PIXELS = 2**19
COLOUR_MODES = ("P", "CMYK", "RGBX", "YCbCr", "HSV", "LAB")  # these are converted to RGB


def pillow_source(name: str, image: Any, indices: bool, mode: str | None = None) -> Source:
    """Copy the current frame, not yet turned upright. With `indices`, a palette is not applied."""
    load_whole(image)
    mode = mode or plain_mode(image, indices)
    step = max(1, STRIP_PIXELS // image.width)  # at one go, Pillow and NumPy would between them hold four copies
    for top in range(0, image.height, step):
        part = image.crop((0, top, image.width, min(top + step, image.height)))
        strip = np.asarray(part if part.mode == mode else part.convert(mode))
        if top == 0:
            pixels = np.empty((image.height, *strip.shape[1:]), strip.dtype)
        pixels[top : top + step] = strip
    return without_alpha(name, pixels)


def plain_mode(image: Any, indices: bool) -> str:
    """Return the mode of grey or RGB, with any kind of transparency as a last band."""
    if indices and image.mode == "P":
        return "P"
    if image.has_transparency_data and not image.mode.startswith("I"):
        return "LA" if image.mode in ("1", "L", "LA", "La") else "RGBA"
    if image.mode == "I" and image.format == "PPM":
        return "I;16"
    return "RGB" if image.mode in COLOUR_MODES else str(image.mode)


def load_whole(image: Any) -> None:
    """Decode the current frame, and fail if the file ends first, even where LOAD_TRUNCATED_IMAGES is set."""
    if not getattr(image, "tile", None) or image.fp is None or image.format in ("WEBP", "AVIF"):
        image.load()  # it is in memory already, or is decoded by a library that is strict
        return
    read = image.load_read if image.format == "PNG" else image.fp.read  # JPEG's own would make up an ending

    def read_more(size: int) -> bytes:
        try:
            data = read(size)
        except (IndexError, struct.error):
            data = b""
        if not data:
            raise EOFError("the file ends before its pixels do")
        return bytes(data)

    image.load_read = read_more
    try:
        image.load()
    finally:
        del image.load_read


def orientation_of(image: Any) -> int:
    """Return the EXIF orientation. Viewers show the picture in spite of faulty EXIF, and so does this."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return 1


def without_alpha(name: str, array: Array) -> Source:
    """Wrap grey or RGB pixels, whose second or fourth band is opacity."""
    if array.ndim == 3 and array.shape[2] in (2, 4):
        return array_source(name, array[..., :-1], array[..., -1] != 0)
    return array_source(name, array)
