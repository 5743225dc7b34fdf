"""The small copies from which the report and `validate` show an image, wherever its source has gone."""

from dataclasses import dataclass
from pathlib import Path

from segtool.data.arrays import UInt8
from segtool.data.raster import Tile
from segtool.pipeline.windows import whole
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
    return Preview(display(raster.read(whole(raster.info))), leaf_maps.read_leaves(folder.leaves(name), depth))
