"""Bringing a georeferenced mask or truth onto the grid of an image."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import Georeference, RasterInfo, Window
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.source import Samples, Source

SAME_PLACE = 0.01  # pixels; grids that differ by less are one
PROBES = 257  # points each way, from which it is judged whether two grids meet
PIECE_PIXELS = 2**20  # the most that are placed at one go
READ_PIXELS = 2**24  # the most that are read at one go, of a grid that is much finer


def on_grid_of(image: Source | RasterInfo, source: Source) -> Source:
    """Return a source with, for each pixel of the image, its own pixel at that place. What it does not cover is void.

    Unless both have a place, they are taken pixel for pixel.
    """
    here, there = image.georeference, source.georeference
    if here is None or there is None:
        return source
    rows, cols = _probes(image)
    found = _locate(here, there, rows, cols)
    same_size = (image.rows, image.cols) == (source.rows, source.cols)
    if same_size and np.allclose(found, (rows, cols), rtol=0, atol=SAME_PLACE):
        return source
    if not (_inside(source, *found).any() or _inside(image, *_locate(there, here, *_probes(source))).any()):
        raise InputError(f"{source.name} and {image.name} lie in different places, and do not meet")
    notes: tuple[str, ...] = (f"{source.name} was brought onto the grid of {image.name}, by the nearest pixel.",)
    if not (here.crs and there.crs):
        notes += ("One of the two names no CRS, so both were taken to have the same.",)
    read = Regridded(source, here, there).read
    return replace(source, rows=image.rows, cols=image.cols, read=read, georeference=here, notes=source.notes + notes)


@frozen
class Regridded:
    """Reads a source by windows of another grid. Each pixel is placed exactly, so windows agree where they overlap."""

    source: Source
    here: Georeference  # of the windows
    there: Georeference  # of the source

    def read(self, window: Window) -> Samples:
        """Return the samples at the centres of a window's pixels."""
        if window.rows * window.cols > PIECE_PIXELS:
            return _in_halves(self.read, window)
        down, across = np.mgrid[window.slices] + 0.5
        rows, cols = _locate(self.here, self.there, down, across)
        inside = _inside(self.source, rows, cols)
        rows, cols = rows[inside].astype(np.intp), cols[inside].astype(np.intp)
        top, left = (int(rows.min()), int(cols.min())) if rows.size else (0, 0)
        part = Window(top, left, int(rows.max(initial=top)) - top + 1, int(cols.max(initial=left)) - left + 1)
        if part.rows * part.cols > READ_PIXELS:
            return _in_halves(self.read, window)
        found = self.source.read(part).view(lambda array: array[rows - top, cols - left])
        values, valid = np.zeros((*inside.shape, self.source.bands), found.values.dtype), inside.copy()
        values[inside] = found.values
        if found.valid is not None:
            valid[inside] = found.valid
        return Samples(values, valid)


def _in_halves(read: Callable[[Window], Samples], window: Window) -> Samples:
    top, left, rows, cols = window.top, window.left, window.rows, window.cols
    if rows > cols:
        axis, halves = 0, (Window(top, left, rows // 2, cols), Window(top + rows // 2, left, rows - rows // 2, cols))
    else:
        axis, halves = 1, (Window(top, left, rows, cols // 2), Window(top, left + cols // 2, rows, cols - cols // 2))
    parts: list[Any] = [read(half) for half in halves]
    return Samples(*(np.concatenate([getattr(part, name) for part in parts], axis) for name in ("values", "valid")))


def _probes(source: Source | RasterInfo) -> tuple[Array, Array]:
    rows, cols = (np.linspace(0.5, length - 0.5, min(length, PROBES)) for length in (source.rows, source.cols))
    down, across = np.meshgrid(rows, cols, indexing="ij")
    return down, across


def _inside(source: Source | RasterInfo, rows: Array, cols: Array) -> Bool:
    return (rows >= 0) & (rows < source.rows) & (cols >= 0) & (cols < source.cols)


def _locate(here: Georeference, there: Georeference, rows: Array, cols: Array) -> tuple[Array, Array]:
    """Return where points of one grid lie on another, in pixels from its corner. A point off the globe gets NaN."""
    from rasterio import Affine

    x, y = Affine(*here.transform) * (cols, rows)
    if here.crs and there.crs and here.crs != there.crs:
        x, y = _transformer(here.crs, there.crs).transform(x, y)
    with np.errstate(invalid="ignore"):
        cols, rows = ~Affine(*there.transform) * (x, y)
    return rows, cols


@lru_cache(maxsize=4)
def _transformer(start: str, end: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(start, end, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise InputError(f"the two files' coordinate systems cannot be converted into each other ({error})") from error
