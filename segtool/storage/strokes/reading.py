"""Telling the form of some strokes, and reading those that are maps or pictures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.arrays import Array, UInt8
from segtool.data.raster import Raster, Window
from segtool.data.windows import read_all
from segtool.errors import InputError
from segtool.storage.limits import check_decoded
from segtool.storage.masks import open_map
from segtool.storage.source import Source
from segtool.storage.strokes.colours import find_strokes
from segtool.storage.strokes.legend import MOST_CLASSES, named_class
from segtool.storage.strokes.painting import PaintedClass, PaintedPlane, Painting, blocks
from segtool.storage.suffixes import SHAPE_SUFFIXES

FEW_VALUES = 8  # a grey file with more is a map only if its values mostly go on from one pixel to the next
MOST_CHANGES = 0.2  # of the pairs of painted neighbours
LOW_IDS = 128  # a grey map that was saved as RGB has a ground of 0, or only ids below this


def read_strokes(given: Path | ArrayLike, planes: Sequence[Raster], page: int | None) -> list[Painting]:
    """Return what a file or an array paints on an image. Pictures give a painting for each plane that has strokes."""
    if isinstance(given, Path) and given.suffix.lower() in SHAPE_SUFFIXES:
        from segtool.storage.strokes.features import paint_features

        name, paintings = str(given), [paint_features(given, planes)]
    else:
        sources = _sources(given, planes, page)
        name, paintings = sources[0].name, list(_paint_sources(sources, planes))
    if not (paintings := [painting for painting in paintings if painting.planes]):
        raise InputError(f"nothing is painted in {name}; give each class a value above 0, or a colour of its own")
    return paintings


def whole_example(class_name: str, planes: Sequence[Raster]) -> list[Painting]:
    """Return the strokes of a picture that shows just one class."""
    info = planes[0].info
    plane = PaintedPlane.of(
        (block, np.ones((block.rows, block.cols), np.uint8)) for block in blocks(info.rows, info.cols)
    )
    assert plane is not None
    return [Painting(info.name, {1: named_class(class_name, info.name)}, dict.fromkeys(range(len(planes)), plane))]


def _sources(given: Path | ArrayLike, planes: Sequence[Raster], page: int | None) -> Sequence[Source]:
    info = planes[0].info
    sources = open_map("the strokes", given, info, page)
    first = sources[0]
    if (first.rows, first.cols) != (info.rows, info.cols):
        raise InputError(
            f"{first.name} is {first.cols}×{first.rows} but {info.name} is {info.cols}×{info.rows}; "
            "paint on a layer of the image's size"
        )
    if len(sources) != len(planes):
        raise InputError(
            f"{info.name} has {len(planes)} planes but {first.name} has {len(sources)}; "
            "paint on a stack of the same size, or choose a plane with --page"
        )
    return sources


def _paint_sources(sources: Sequence[Source], planes: Sequence[Raster]) -> Iterator[Painting]:
    for index, source in enumerate(sources):
        classes, plane = (_as_map(source) if source.bands == 1 else None) or _as_picture(source, planes[index])
        yield Painting(source.name, classes, {index: plane} if plane else {})


def _as_map(source: Source) -> tuple[dict[int, PaintedClass], PaintedPlane | None] | None:
    """Read a map of ids a block at a time, or return None if its values are shades."""
    counts, changes, pairs, strange = np.zeros(256, np.int64), 0, 0, None

    def parts() -> Iterator[tuple[Window, UInt8]]:
        nonlocal counts, changes, pairs, strange
        for block in blocks(source.rows, source.cols):
            samples = source.read(block)
            values = (
                samples.values[..., 0] if samples.valid is None else np.where(samples.valid, samples.values[..., 0], 0)
            )
            painted = values[values != 0]
            with np.errstate(invalid="ignore"):
                ids = painted.astype(np.uint8)
            if len(wrong := painted[ids != painted]):
                strange = wrong[0]
                return
            counts += np.bincount(ids, minlength=256)
            both = (values[:, 1:] != 0) & (values[:, :-1] != 0)
            changes += int(np.count_nonzero(both & (values[:, 1:] != values[:, :-1])))
            pairs += int(np.count_nonzero(both))
            yield block, values.astype(np.uint8)

    plane = PaintedPlane.of(parts())
    if strange is not None:
        raise InputError(f"{source.name} holds the value {strange}; strokes have ids from 1 to {MOST_CLASSES}, on 0")
    ids = np.flatnonzero(counts).tolist()
    if len(ids) > FEW_VALUES and changes > MOST_CHANGES * pairs:
        return None
    return {label: PaintedClass(label) for label in ids}, plane


def _as_picture(source: Source, raster: Raster) -> tuple[dict[int, PaintedClass], PaintedPlane | None]:
    """Read strokes that are colours."""
    if source.bands not in (1, 3, 4):
        raise InputError(f"{source.name} has {source.bands} bands; strokes are a map of ids, or colours")
    check_decoded(source.name, source.rows, source.cols, source.bands)
    samples = source.read(source.whole)
    values, opaque = samples.values, samples.valid
    if source.bands > 1 and _is_grey_map(values[..., :3]) and (found := _as_map(source)):
        return found
    picture = _as_bytes(values, {"f": 1, "u": 256**values.itemsize - 1}.get(values.dtype.kind, 255))
    if source.bands == 4:
        opaque = values[..., 3] > values[..., 3].max() / 2
    tile = read_all(raster) if raster.info.bands == 1 or raster.info.is_rgb else None
    strokes = find_strokes(picture, opaque, _as_bytes(tile.pixels, tile.white) if tile else None)
    if strokes is None:
        raise InputError(
            f"{source.name} looks like a picture, and not like strokes; paint each class in one opaque colour, "
            "on a layer of its own or on a copy of the image"
        )
    classes = {value: PaintedClass(colour="#" + rgb.tobytes().hex()) for value, rgb in enumerate(strokes.colours, 1)}
    return classes, PaintedPlane.of((block, strokes.values[block.slices]) for block in blocks(source.rows, source.cols))


def _is_grey_map(values: Array) -> bool:
    grey = values[..., 0]
    is_grey = np.array_equal(grey, values[..., 1]) and np.array_equal(grey, values[..., 2])
    return bool(is_grey and grey.any() and (grey.max() < LOW_IDS or 2 * np.count_nonzero(grey) < grey.size))


def _as_bytes(values: Array, white: float) -> UInt8:
    """Return grey or colour as (rows, cols, 3) RGB."""
    if values.dtype != np.uint8:
        values = np.clip(np.nan_to_num(values[..., :3] * np.float32(255 / white)).round(), 0, 255).astype(np.uint8)
    return np.broadcast_to(values[..., :3], (*values.shape[:2], 3))
