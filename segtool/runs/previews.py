"""The overlay, and the copies from which the report and `validate` show an image, wherever its source has gone."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import ceil_div, read_all, split, within
from segtool.frozen import frozen
from segtool.labelmaps.run_lengths import joined
from segtool.report.montage import GAP, montage
from segtool.report.overlay import display, shown_bands, tint
from segtool.report.pictures import encode, fitted, resize_labels, resize_picture
from segtool.settings.run import InputSettings
from segtool.storage import leaf_maps
from segtool.storage.atomic import write_bytes
from segtool.storage.images import open_raster
from segtool.storage.run_folder import RunFolder
from segtool.storage.spool import Strips

OVERLAY_SIDE = 3072  # a larger image's overlay is reduced by a whole factor; this leaves enough to zoom into
PREVIEW_SIDE = 1024  # about as large as a plot or a notebook shows an image. A larger overlay gets a thumbnail
THUMBNAIL_SIDE = 512
SHOWN_PLANES, SHOWN_ACROSS = 6, 3  # of a stack
SAMPLES_AT_ONCE = 2**23


@frozen
class Preview:
    """An image and the leaves of its tree, each at any size."""

    picture: UInt8  # (rows, cols, 3)
    leaves: UInt8  # (rows, cols)


def write_previews(
    folder: RunFolder, name: str, rasters: Sequence[Raster], planes: Sequence[Strips], colours: UInt8
) -> None:
    """Write the overlay, the plain picture at the same size and, for Hier, the map of the leaves."""
    if len(rasters) == 1:
        tile, maps = reduced(rasters[0], planes[0], OVERLAY_SIDE)
        picture = display(tile)
    else:
        picture, maps = _some_planes(rasters, planes)
    overlay = tint(picture, maps.labels, colours)
    write_bytes(folder.overlay(name), encode(overlay, ".jpg"))
    write_bytes(folder.preview(name), encode(picture, ".jpg"))
    if max(maps.labels.shape) > PREVIEW_SIDE:
        small = resize_picture(overlay, fitted(overlay.shape, THUMBNAIL_SIDE))
        write_bytes(folder.thumbnail(name), encode(small, ".jpg"))
    if maps.leaves is not None:
        side = min(max(maps.leaves.shape), leaf_maps.LARGEST_SIDE)
        leaf_maps.write_leaves(folder.leaves(name), resize_labels(maps.leaves, fitted(maps.leaves.shape, side)))


def _some_planes(rasters: Sequence[Raster], planes: Sequence[Strips]) -> tuple[UInt8, LabelMaps]:
    """Return one picture of planes from the first to the last, and the maps that lie over it."""
    chosen = np.linspace(0, len(rasters) - 1, min(len(rasters), SHOWN_PLANES)).round().astype(int).tolist()
    parts = [reduced(rasters[index], planes[index], OVERLAY_SIDE // SHOWN_ACROSS - GAP) for index in chosen]
    return montage(parts, [plane_name(rasters[0].info, index) for index in chosen], SHOWN_ACROSS)


def plane_name(info: RasterInfo, index: int) -> str:
    """Name a plane of a stack by its axes, counted from 1 as in Fiji: "t 2, z 15". A single image has no name."""
    if info.stack is None:
        return ""
    places = zip(info.stack.axes.lower(), np.unravel_index(index, info.stack.shape), strict=True)
    return ", ".join(f"{axis} {place + 1}" for axis, place in places)


def reduced(raster: Raster, strips: Strips, side: int) -> tuple[Tile, LabelMaps]:
    """Return the bands that are shown of an image, and its maps, reduced by a whole factor to at most `side` a side."""
    from segtool.engine.scaling import scaled  # reading previews needs no kernels

    factor = ceil_div(max(raster.info.rows, raster.info.cols), side)
    shown = raster if raster.info.bands <= 3 else _ShownBands(raster)
    return read_all(scaled(shown, Fraction(1, factor))), _thinned(strips, raster.info, factor)


@frozen
class _ShownBands:
    """Three of an image's many bands, read without holding the others for more than a small part."""

    source: Raster

    @property
    def info(self) -> RasterInfo:
        return replace(self.source.info, bands=3)

    def read(self, window: Window) -> Tile:
        pixels, valid = None, np.ones((window.rows, window.cols), np.bool_)
        for part in split(window, math.isqrt(SAMPLES_AT_ONCE // self.source.info.bands)):
            tile, place = self.source.read(part), within(part, window).slices
            if pixels is None:
                pixels = np.empty((window.rows, window.cols, 3), tile.pixels.dtype)
            pixels[place], valid[place] = shown_bands(tile.pixels), True if tile.valid is None else tile.valid
        assert pixels is not None
        return replace(tile, pixels=pixels, valid=None if valid.all() else valid)


def _thinned(strips: Strips, info: RasterInfo, factor: int) -> LabelMaps:
    """Keep the central pixel of each block of factor × factor."""
    rows, cols = (
        np.minimum(np.arange(0, length, factor) + factor // 2, length - 1) for length in (info.rows, info.cols)
    )
    parts, top = [], 0
    for maps in strips:
        here = rows[(top <= rows) & (rows < top + len(maps.labels))] - top
        parts.append({name: p if factor == 1 else p[here].take(cols, axis=1) for name, p in maps.present.items()})
        top += len(maps.labels)
    return LabelMaps(**{name: joined(part[name] for part in parts) for name in parts[0]})


def read_previews(folder: RunFolder, name: str, depth: int) -> Preview:
    """Read what `write_previews` wrote for a tree of `depth` leaves."""
    raster = open_raster(folder.preview(name), InputSettings(), None)
    return Preview(display(read_all(raster)), leaf_maps.read_leaves(folder.leaves(name), depth))
