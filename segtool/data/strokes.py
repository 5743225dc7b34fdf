"""The classes that a user painted on an image."""

from typing import Protocol

from segtool.data.arrays import UInt8
from segtool.data.raster import Window


class Strokes(Protocol):
    """A map of the image's size. Like a raster, it can be read by several threads and sent to a worker."""

    def read(self, window: Window) -> UInt8 | None:
        """Return a window's classes, 1..k with 0 where nothing is painted; or None if nothing is painted in it."""
