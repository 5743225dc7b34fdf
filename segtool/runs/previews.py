"""The small copies from which the report and `validate` show an image, wherever its source has gone."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Raster, RasterInfo, Tile
from segtool.data.windows import ceil_div, read_all
from segtool.report.overlay import display
from segtool.report.pictures import encode, fitted, resize_labels, resize_picture
from segtool.settings.run import InputSettings
from segtool.storage import leaf_maps
from segtool.storage.atomic import write_bytes
from segtool.storage.images import open_raster
from segtool.storage.run_folder import RunFolder

PREVIEW_SIDE = 1024  # about as large as the report shows an image


@dataclass(frozen=True)
class Preview:
    """An image and the leaves of its tree, each at any size."""

    picture: UInt8  # (rows, cols, 3)
    leaves: UInt8  # (rows, cols)


def reduced(raster: Raster, strips: Iterable[LabelMaps], side: int) -> tuple[Tile, LabelMaps]:
    """Return an image and its maps, reduced by a whole factor to at most `side` pixels a side."""
    from segtool.engine.scaling import scaled  # reading previews needs no kernels

    factor = ceil_div(max(raster.info.rows, raster.info.cols), side)
    return read_all(scaled(raster, Fraction(1, factor))), _thinned(strips, raster.info, factor)


def _thinned(strips: Iterable[LabelMaps], info: RasterInfo, factor: int) -> LabelMaps:
    """Keep the central pixel of each block of factor × factor."""
    rows, cols = (
        np.minimum(np.arange(0, length, factor) + factor // 2, length - 1) for length in (info.rows, info.cols)
    )
    parts, top = [], 0
    for maps in strips:
        here = rows[(top <= rows) & (rows < top + len(maps.labels))] - top
        parts.append({name: p if factor == 1 else p[here].take(cols, axis=1) for name, p in maps.present.items()})
        top += len(maps.labels)
    return LabelMaps(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def write_previews(folder: RunFolder, name: str, tile: Tile, leaves: UInt8 | None) -> list[Path]:
    """Write the plain picture and, for Hier, the map of its leaves."""
    picture = display(tile)
    if max(tile.shape) > PREVIEW_SIDE:
        picture = resize_picture(picture, fitted(tile.shape, PREVIEW_SIDE))
    write_bytes(folder.preview(name), encode(picture, ".jpg"))
    if leaves is None:
        return [folder.preview(name)]
    side = min(max(leaves.shape), leaf_maps.LARGEST_SIDE)
    leaf_maps.write_leaves(folder.leaves(name), resize_labels(leaves, fitted(leaves.shape, side)))
    return [folder.preview(name), folder.leaves(name)]


def read_previews(folder: RunFolder, name: str, depth: int) -> Preview:
    """Read what `write_previews` wrote for a tree of `depth` leaves."""
    raster = open_raster(folder.preview(name), InputSettings(), None)
    return Preview(display(read_all(raster)), leaf_maps.read_leaves(folder.leaves(name), depth))
