"""The formats that are decoded whole: PNG, JPEG, BMP, GIF, WebP and PNM."""

import struct
import warnings
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags

from segtool.data.arrays import Array
from segtool.storage.limits import check_decoded
from segtool.storage.source import Source, array_source, choose_plane, upright

PNG_DEPTH_OFFSET = 24  # of the byte that holds the bits per sample
STRIP_PIXELS = 2**19
JPEG_PIXELS_PER_BYTE = 1024  # twice the most that one bit for each 8 × 8 block allows
PLAIN_MODES = {"P": "RGB", "CMYK": "RGB", "RGBX": "RGB", "I": "I;16"}

# Many cameras write faulty EXIF blocks, of which only the orientation matters here.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def open_picture(path: Path, kind: str, page: int | None, indices: bool) -> Source:
    """Decode a file with the Pillow plugin of that name."""
    name = str(path)
    # Image.open would load other plugins too, apply a size limit of its own, and take a phone's previews for frames.
    opener = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
    with path.open("rb") as file:
        deep = kind == "Png" and file.read(PNG_DEPTH_OFFSET + 1)[-1] == 16
        file.seek(0)
        image = opener(file)
        check_decoded(name, image.height, image.width, len(image.getbands()) * (2 if deep else 1))
        if kind == "Jpeg" and image.height * image.width > JPEG_PIXELS_PER_BYTE * path.stat().st_size:
            raise ValueError("it declares more pixels than it holds")  # the decoder would make up the rest
        frame = choose_plane(name, getattr(image, "n_frames", 1), page)
        image.seek(frame)
        keyed = image.mode in ("1", "L") and "transparency" in image.info
        if kind == "Png" and frame == 0 and (keyed or (deep and (image.mode != "I;16" or image.has_transparency_data))):
            import imagecodecs  # Pillow cuts 16-bit colour to 8 bits, and misses some transparent greys

            source = _without_alpha(name, imagecodecs.png_decode(path.read_bytes()))
        elif kind == "Ppm" and image.tile[0].codec_name == "ppm":
            source = _unscaled_pnm(path, image)
        else:
            source = _without_alpha(name, _pixels(image, indices))
        return upright(source, _orientation(image))


def _orientation(image: Any) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):  # viewers show the picture in spite of faulty EXIF
        return 1


def _pixels(image: Any, indices: bool) -> Array:
    """Copy strip by strip: at one go, Pillow and NumPy would between them hold four copies."""
    step = max(1, STRIP_PIXELS // image.width)
    for top in range(0, image.height, step):
        strip = np.asarray(_in_plain_mode(image.crop((0, top, image.width, min(top + step, image.height))), indices))
        if top == 0:
            pixels = np.empty((image.height, *strip.shape[1:]), strip.dtype)
        pixels[top : top + step] = strip
    return pixels


def _in_plain_mode(image: Any, indices: bool) -> Any:
    """Return grey or RGB, with any kind of transparency as a last band."""
    if indices and image.mode == "P":
        return image
    if image.has_transparency_data:
        mode = "LA" if image.mode in ("L", "LA") else "RGBA"
    else:
        mode = PLAIN_MODES.get(image.mode, image.mode)
    return image if mode == image.mode else image.convert(mode)


def _without_alpha(name: str, array: Array) -> Source:
    if array.ndim == 3 and array.shape[2] in (2, 4):
        return array_source(name, array[..., :-1], array[..., -1] != 0)
    return array_source(name, array)


def _unscaled_pnm(path: Path, image: Any) -> Source:
    """Read a binary PNM of unusual depth, which Pillow would rescale pixel by pixel, and colour to 8 bits."""
    layout = image.tile[0]
    white = layout.args[-1]
    shape = image.height, image.width, len(image.getbands())
    values = np.fromfile(path, ">u2" if white > 255 else "u1", int(np.prod(shape)), offset=layout.offset)
    return replace(array_source(str(path), values.reshape(shape)), white=white if white < 65535 else None)
