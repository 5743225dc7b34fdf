"""`input.crop`: a rectangle is fitted and labelled as an image of its own, and its labels are put back in the frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import split
from segtool.engine.valid_part import Part
from segtool.frozen import frozen
from segtool.settings.run import InputSettings
from segtool.storage.rasters import crop_window


@frozen
class Cropped:
    """A view of the rectangle. Unlike a bare `Part`, it is still a georeferenced image if its frame is one."""

    part: Part

    @property
    def info(self) -> RasterInfo:
        """That of the rectangle."""
        window, place = self.part.window, self.part.source.info.georeference
        if place is not None:
            a, b, c, d, e, f = place.transform
            x, y = c + a * window.left + b * window.top, f + d * window.left + e * window.top
            place = replace(place, transform=(a, b, x, d, e, y))
        return replace(self.part.info, georeference=place)

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the rectangle."""
        return self.part.read(window)

    def in_frame(self, tiles: Iterable[tuple[Window, LabelMaps]], side: int) -> Iterator[tuple[Window, LabelMaps]]:
        """Put the rectangle's tiles in their place, and add blank ones of at most about side × side around them."""
        for window, maps in tiles:
            yield self.part.in_source(window), maps
        for rest in self.part.surround():
            for window in split(rest, side):
                yield window, maps.each(partial(_blank, window))


def cropped(raster: Raster, settings: InputSettings) -> Raster:
    """Return the part of an image that the settings keep."""
    return Cropped(Part(raster, crop_window(raster.info, settings))) if settings.crop else raster


def _blank(window: Window, like: UInt8) -> UInt8:
    return np.zeros((window.rows, window.cols), like.dtype)
