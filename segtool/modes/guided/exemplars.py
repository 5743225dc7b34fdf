"""From strokes to the few hundred cells that stand for them."""

from collections.abc import Sequence
from dataclasses import fields

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32, Int64, UInt8
from segtool.frozen import frozen
from segtool.modes.guided.measures import CELL

LEAST, PER_STROKE, MOST = 160, 8, 640  # exemplars in all; labelling takes time in proportion to them
LARGEST_STROKE = 400  # cells; a larger painted area counts as a stroke for each square that it meets
SQUARE = 128  # pixels
LEAST_PIECES = 3  # a class of fewer strokes has each cut into this many, so that it is never left out altogether


@frozen
class Painted:
    """Painted cells, in the order of their strokes. A cell with two classes is listed twice. Each is (cells,)."""

    tiles: Int64
    rows: Int64  # of a painted pixel in the cell
    cols: Int64
    classes: Int64  # from 0
    strokes: Int64  # the numbers rise, with gaps
    shares: Float32  # of the cell that is painted with this class

    def __getitem__(self, chosen: Array) -> "Painted":
        return Painted(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def starts(self) -> Int64:
        """Where each stroke starts, and where the last one ends."""
        return np.r_[0, 1 + np.flatnonzero(np.diff(self.strokes)), len(self.strokes)].astype(np.int64)


def painted_cells(strokes: UInt8, tile: int = 0) -> Painted:
    """List the cells that the strokes of one tile touch, and number the strokes."""
    height, width = (-(-side // CELL) for side in strokes.shape)
    pixels = np.flatnonzero(strokes.ravel() > 0)
    rows, cols = np.divmod(pixels, strokes.shape[1])
    keys = ((strokes.ravel()[pixels].astype(np.int64) - 1) * height + rows // CELL) * width + cols // CELL
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts = np.diff(firsts, append=len(keys))
    middles = order[firsts + counts // 2]
    rows, cols, (classes, cells) = rows[middles], cols[middles], np.divmod(keys[middles], height * width)
    numbers = np.zeros(len(cells), np.int64)
    for index in np.flatnonzero(np.bincount(classes)):
        own, marked = classes == index, np.zeros(height * width, np.uint8)
        marked[cells[own]] = 1
        numbers[own] = cv2.connectedComponents(marked.reshape(height, width))[1].ravel()[cells[own]] + numbers.max()
    squares = np.where(np.bincount(numbers)[numbers] > LARGEST_STROKE, rows // SQUARE * width + cols // SQUARE, 0)
    numbers = np.unique(numbers * height * width + squares, return_inverse=True)[1]
    painted = Painted(np.full_like(rows, tile), rows, cols, classes, numbers, (counts / CELL**2).astype(np.float32))
    return painted[np.argsort(numbers, kind="stable")]


def joined(parts: Sequence[Painted]) -> Painted:
    """Put the cells of several tiles in one list."""
    merged = {field.name: np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Painted)}
    changes = (np.diff(merged["strokes"], prepend=-1) != 0) | (np.diff(merged["tiles"], prepend=-1) != 0)
    return Painted(**merged | {"strokes": np.cumsum(changes)})


def thinned(painted: Painted, most: int | None = None) -> Array:
    """Return the indices of the exemplars: cells in the middle of the strokes, evenly spread along them.

    A class gets a number in proportion to the root of its cells, and so does a stroke within its class. Every stroke
    gets one, unless there are more strokes than exemplars.
    """
    starts = painted.starts
    fullest = np.repeat(np.maximum.reduceat(painted.shares, starts[:-1]), np.diff(starts))
    inner = np.flatnonzero(2 * painted.shares >= fullest)
    classes, strokes = painted.classes[inner], np.unique(painted.strokes[inner], return_inverse=True)[1]
    sizes, class_sizes = np.bincount(strokes), np.bincount(classes)
    wanted = most or min(max(PER_STROKE * len(sizes), LEAST), MOST)
    chances = sizes[strokes] ** -0.5
    chances *= np.sqrt(class_sizes[classes]) / np.bincount(classes, chances)[classes]
    floors = 1 / (sizes[strokes] if len(sizes) <= wanted else class_sizes[classes])
    chances = np.clip(chances * wanted / chances.sum(), floors * (1 + 1e-9), 1)
    order = np.argsort(classes, kind="stable")
    return inner[np.sort(order[np.diff(np.floor(np.cumsum(chances[order]) + 0.5), prepend=0) > 0])]


def held_out_groups(painted: Painted) -> Int64:
    """Return the `starts` of the groups that are left out in turn: strokes, or pieces of them."""
    starts = painted.starts
    owners = painted.classes[starts[:-1]]
    few = np.bincount(owners)[owners] < LEAST_PIECES
    cuts = starts[:-1][few, None] + np.diff(starts)[few, None] * np.arange(LEAST_PIECES) // LEAST_PIECES
    return np.array(sorted({*starts.tolist(), *cuts.ravel().tolist()}), np.int64)
