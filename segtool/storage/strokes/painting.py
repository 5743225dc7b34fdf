"""The strokes of one image, whatever form they came in."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.raster import Window
from segtool.data.windows import within
from segtool.frozen import frozen

BLOCK_SIDE = 1024


@frozen
class PaintedClass:
    """A class as one file knows it. The first of the three that it has tells it from other classes."""

    id: int = 0
    name: str = ""
    colour: str = ""  # #rrggbb


@frozen
class PaintedPlane:
    """`Strokes` that keep only their painted blocks, compressed, so that a huge image's take little memory."""

    blocks: dict[Window, bytes]
    classes: bytes = bytes(range(256))  # the class for each value that the blocks hold

    @classmethod
    def of(cls, parts: Iterable[tuple[Window, UInt8]]) -> "PaintedPlane | None":
        """Keep the given blocks of a plane, or return None if all are blank."""
        blocks = {window: zlib.compress(values.tobytes(), 1) for window, values in parts if values.any()}
        return cls(blocks) if blocks else None

    def read(self, window: Window) -> UInt8 | None:
        """Return a window's classes, or None if nothing is painted in it."""
        painted = None
        for block, packed in self.blocks.items():
            if common := _overlap(block, window):
                values = np.frombuffer(zlib.decompress(packed).translate(self.classes), np.uint8)
                painted = np.zeros((window.rows, window.cols), np.uint8) if painted is None else painted
                painted[within(common, window).slices] = values.reshape(block.rows, -1)[within(common, block).slices]
        return painted if painted is not None and painted.any() else None


@frozen
class Painting:
    """Strokes that share one set of classes."""

    name: str  # for messages
    classes: dict[int, PaintedClass]  # by the value that the planes hold for it
    planes: dict[int, PaintedPlane]  # those that have strokes, by their place in the image


def blocks(rows: int, cols: int) -> Iterator[Window]:
    """Yield the blocks of a plane, from the top down."""
    for top in range(0, rows, BLOCK_SIDE):
        for left in range(0, cols, BLOCK_SIDE):
            yield Window(top, left, min(BLOCK_SIDE, rows - top), min(BLOCK_SIDE, cols - left))


def _overlap(one: Window, other: Window) -> Window | None:
    top, left = max(one.top, other.top), max(one.left, other.left)
    rows = min(one.top + one.rows, other.top + other.rows) - top
    cols = min(one.left + one.cols, other.left + other.cols) - left
    return Window(top, left, rows, cols) if rows > 0 and cols > 0 else None
