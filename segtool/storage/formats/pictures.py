"""The formats that Pillow decodes whole: PNG, JPEG, BMP, GIF, WebP, AVIF and PNM."""

import io
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any

import numpy as np

from segtool.data.raster import Stack
from segtool.storage.formats.pillow_images import orientation_of, pillow_source, plain_mode, without_alpha
from segtool.storage.formats.png_chunks import without_large_metadata
from segtool.storage.formats.side_files import side_files
from segtool.storage.formats.signatures import format_of, read_head
from segtool.storage.limits import check_declared, check_decoded
from segtool.storage.source import (
    Contents,
    Reading,
    Samples,
    Source,
    array_source,
    both_valid,
    chosen_planes,
    opened_on_demand,
    upright,
    windows_of,
)

PNG_DEPTH_OFFSET = 24  # of the byte that holds the bits per sample
JPEG_PIXELS_PER_BYTE = 1024  # twice the most that one bit for each 8 × 8 block allows


def open_picture(path: Path, reading: Reading) -> Contents:
    """Open a file with the Pillow plugin for its format."""
    name, kind, head, file_bytes = str(path), format_of(path), read_head(path), path.stat().st_size
    png_depth = head[PNG_DEPTH_OFFSET] if kind == "Png" else None
    with path.open("rb") as file:
        image = _open(file, kind)
        check_decoded(name, image.height, image.width, len(image.getbands()) * (2 if png_depth == 16 else 1))
        if kind == "Jpeg" and image.height * image.width > JPEG_PIXELS_PER_BYTE * file_bytes:
            raise ValueError("it declares more pixels than it holds")  # the decoder would make up the rest
        frames = chosen_planes(name, getattr(image, "n_frames", 1), reading.page)
        if frames != range(1):
            check_declared(name, image.height, image.width, file_bytes, len(frames))
            return _animation(path, kind, image, frames, reading.indices)
        source = _still(path, image, png_depth, reading.indices)
        orientation = orientation_of(image)
    lossy = kind in ("Jpeg", "Avif") or (kind == "WebP" and b"VP8L" not in head)
    if side_files(path, kind):
        source = _with_side_files(path, source, reading)
    return Contents.of(upright(replace(source, lossy=lossy), orientation))


def _open(file: IO[bytes], kind: str) -> Any:
    """Image.open would load other plugins too, apply its own size limit, and take a phone's previews for frames."""
    opener = getattr(import_module(f"PIL.{kind}ImagePlugin"), f"{kind}ImageFile")
    return opener(without_large_metadata(file) if kind == "Png" else file)


def _still(path: Path, image: Any, png_depth: int | None, indices: bool) -> Source:
    name = str(path)
    codec, _, offset, arguments = image.tile[0] if image.format == "PPM" else (None, None, 0, [])
    if codec == "ppm":
        return _unscaled_pnm(path, image, offset, white=arguments[-1])
    keyed = image.mode in ("1", "L") and "transparency" in image.info
    if png_depth and (keyed or (png_depth == 16 and (image.mode != "I;16" or image.has_transparency_data))):
        import imagecodecs  # Pillow cuts 16-bit colour to 8 bits, and misses some transparent greys

        source = without_alpha(name, imagecodecs.png_decode(path.read_bytes()))
    else:
        source = pillow_source(name, image, indices)
    if indices and image.mode == "L" and png_depth in (2, 4):
        return _unstretched(source, 2**png_depth - 1)
    if indices and image.mode in ("L", "I") and codec == "ppm_plain":
        return _unstretched(source, arguments[-1])
    return source


def _unstretched(source: Source, white: int) -> Source:
    """Return the stored values of a picture whose decoder has stretched 0..white over the range of its type."""
    samples = source.read(source.whole)
    stored = np.rint(samples.values * (white / np.iinfo(samples.values.dtype).max)).astype(samples.values.dtype)
    return array_source(source.name, stored, samples.valid)


def _unscaled_pnm(path: Path, image: Any, offset: int, white: int) -> Source:
    """Read a binary PNM of unusual depth, which Pillow would rescale pixel by pixel, and colour to 8 bits."""
    shape = image.height, image.width, len(image.getbands())
    values = np.fromfile(path, ">u2" if white > 255 else "u1", int(np.prod(shape)), offset=offset)
    return replace(array_source(str(path), values.reshape(shape)), white=white if white < 65535 else None)


def _with_side_files(path: Path, source: Source, reading: Reading) -> Source:
    from segtool.storage.formats.gdal_facts import ask_gdal

    facts, samples = ask_gdal(path, needed=False), source.read(source.whole)
    valid = both_valid(samples.valid, facts.valid(source.whole, None, reading.bands))
    read = windows_of(Samples(samples.values, valid))
    return replace(source, read=read, georeference=facts.georeference, notes=facts.notes)


def _animation(path: Path, kind: str, image: Any, chosen: range, indices: bool) -> Contents:
    """Every frame gets the bands of the first. Only a GIF's first frame has indices, so a GIF gives colours."""
    from segtool.storage.formats.animations import Frames

    mode = plain_mode(image, indices and kind != "Gif")
    content = path.read_bytes()  # no file stays open
    frames = Frames(str(path), lambda: _open(io.BytesIO(content), kind), {"L": "LA", "RGB": "RGBA"}.get(mode, mode))
    frames.frame(chosen[-1])  # a file that was cut short fails now
    milliseconds, orientation = frames.image.info.get("duration"), orientation_of(frames.image)
    stack = Stack("T", (len(chosen),), milliseconds / 1000 if milliseconds else None) if len(chosen) > 1 else None
    return opened_on_demand(
        len(chosen), lambda index: upright(replace(frames.frame(chosen[index]), stack=stack), orientation)
    )
