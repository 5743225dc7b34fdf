"""A tile on the small square cells of which regions are made."""

import cv2
import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.features import Channels
from segtool.frozen import frozen

LEAST_HALVED_SIDE = 96  # pixels; a smaller image is cheap anyway, and would lose its details
DRAWN_STEPS = 0.2  # at most this share of a drawing's pixels differ from the next, across or down
STRIDE = 7  # between the pixels that are asked; it is out of step with JPEG's blocks


@frozen
class Sketch:
    """A tile's channels with one value per cell."""

    colour: Float32  # (planes, rows, cols): the cell's mean
    binned: UInt8  # (channels, rows, cols): the bins of its first valid pixel, or `bins` if it has none
    bins: int
    valid: Bool  # (rows, cols)
    spacing: int  # pixels per cell, 1 or 2


def cell_spacing(shapes: list[tuple[int, int]]) -> int:
    """Return the side of a cell, in pixels, for tiles of these shapes."""
    return 2 if max(min(shape) for shape in shapes) >= LEAST_HALVED_SIDE else 1


def sketch_tile(channels: Channels, spacing: int) -> Sketch:
    """Reduce a tile to its cells. Those of the last row and column may lie partly outside it."""
    binned = channels.binned[:, ::spacing, ::spacing].copy()
    if channels.valid is not None:
        for row, col in np.ndindex(spacing, spacing):
            others = channels.binned[:, row::spacing, col::spacing]
            chosen = binned[:, : others.shape[1], : others.shape[2]]
            np.copyto(chosen, others, where=chosen[0] == channels.bins)
    return Sketch(cell_colours(channels, spacing), binned, channels.bins, binned[0] < channels.bins, spacing)


def cell_colours(channels: Channels, spacing: int) -> Float32:
    """Return (planes, rows, cols): each colour plane's mean in each cell."""
    below, beside = (-side % spacing for side in channels.shape)
    padded = (cv2.copyMakeBorder(plane, 0, below, 0, beside, cv2.BORDER_REPLICATE) for plane in channels.colour)
    return np.stack([cv2.resize(p, None, fx=1 / spacing, fy=1 / spacing, interpolation=cv2.INTER_AREA) for p in padded])


def is_drawing(channels: Channels) -> bool:
    """Whether a tile is made of plain areas. Its texture channels then hold nothing but the halos of their outlines."""
    here, right, below = np.s_[:-1:STRIDE, :-1:STRIDE], np.s_[:-1:STRIDE, 1::STRIDE], np.s_[1::STRIDE, :-1:STRIDE]
    steps = np.any([plane[here] != plane[there] for plane in channels.colour for there in (right, below)], axis=0)
    if channels.valid is not None:
        steps = steps[channels.valid[here]]
    return np.count_nonzero(steps) <= DRAWN_STEPS * steps.size
