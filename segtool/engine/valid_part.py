"""The part of a large frame that holds data, where a mask or a crop has left little of it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import grow, split, whole
from segtool.frozen import frozen

SMALL_PIXELS = 330_000  # images up to this size are taken as they are
SAMPLES_AT_ONCE = 2**23  # of the input, which bounds the memory of a pass over it
GLANCE = 16  # pixels around each of the places that are tried first


def valid_window(raster: Raster) -> Window:
    """Return the rectangle around the valid pixels, or the whole frame if that is small or they span half of it."""
    info = raster.info
    if info.rows * info.cols <= SMALL_PIXELS:
        return whole(info)
    found: Window | None = None
    for window in _search_order(info):
        if found and _around(found, window) == found:
            continue
        if (seen := _data_in(raster, window)) is not None:
            found = _around(found or seen, seen)
            if 2 * found.rows * found.cols >= info.rows * info.cols:
                return whole(info)
    return found or whole(info)


def valid_part(raster: Raster) -> Raster:
    """Return a view of the `valid_window`."""
    window = valid_window(raster)
    return raster if window == whole(raster.info) else Part(raster, window)


@frozen
class Part:
    """A rectangle of an image, seen as an image with no place on the ground."""

    source: Raster
    window: Window

    @property
    def info(self) -> RasterInfo:
        return replace(self.source.info, rows=self.window.rows, cols=self.window.cols, georeference=None)

    def read(self, window: Window) -> Tile:
        return self.source.read(self.in_source(window))

    def in_source(self, window: Window) -> Window:
        """Return where a window of the part lies in the whole image."""
        return replace(window, top=window.top + self.window.top, left=window.left + self.window.left)

    def surround(self) -> list[Window]:
        """Return the rest of the image: above, to the left, to the right and below. Some may be empty."""
        info, (rows, cols) = self.source.info, self.window.slices
        return [
            Window(0, 0, rows.start, info.cols),
            Window(rows.start, 0, self.window.rows, cols.start),
            Window(rows.start, cols.stop, self.window.rows, info.cols - cols.stop),
            Window(rows.stop, 0, info.rows - rows.stop, info.cols),
        ]


def _search_order(info: RasterInfo) -> Iterator[Window]:
    """Glances toward the corners and sides settle it for most images, also those with a slanting collar."""
    for down, across in ((1, 1), (7, 7), (1, 7), (7, 1), (1, 4), (4, 1), (4, 7), (7, 4)):
        yield grow(Window(info.rows * down // 8, info.cols * across // 8, 1, 1), GLANCE, info)
    yield from split(whole(info), math.isqrt(SAMPLES_AT_ONCE // info.bands))


def _data_in(raster: Raster, window: Window) -> Window | None:
    if (valid := raster.read(window).valid) is None:
        return window
    left, top, cols, rows = cv2.boundingRect(valid.view(np.uint8))
    return Window(window.top + top, window.left + left, rows, cols) if rows else None


def _around(one: Window, other: Window) -> Window:
    (top, bottom), (left, right) = (
        (min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(one.slices, other.slices, strict=True)
    )
    return Window(top, left, bottom - top, right - left)
