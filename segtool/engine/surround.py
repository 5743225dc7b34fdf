"""A blank surround as a class. The mode sees it as no data and finds one class fewer, so it disturbs no other."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps
from segtool.data.model import Parameters
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import crop, grow, within
from segtool.features.surround import REACH, blank_pixels
from segtool.frozen import frozen
from segtool.modes.base import FoundClasses
from segtool.settings.root import Settings


@frozen
class Surrounded:
    """A view of an image in which its blank surround is not valid."""

    source: Raster
    value: Float32  # (bands,)

    @property
    def info(self) -> RasterInfo:
        """The image's own."""
        return self.source.info

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        tile, blank = self._read(window)
        valid = ~blank if tile.valid is None else tile.valid & ~blank
        return replace(tile, valid=None if valid.all() else valid)

    def painted(self, window: Window, maps: LabelMaps) -> LabelMaps:
        """Make the surround class 1 and leaf 1, with full confidence, and move the mode's own up by one."""
        blank = self._read(window)[1].view(np.uint8)

        def moved(ids: UInt8) -> UInt8:
            return ids + np.minimum(ids, 1) + blank

        confidence = None if maps.confidence is None else np.maximum(maps.confidence, blank * np.uint8(255))
        return LabelMaps(moved(maps.labels), None if maps.leaves is None else moved(maps.leaves), confidence)

    def _read(self, window: Window) -> tuple[Tile, Bool]:
        padded = grow(window, REACH, self.info)
        tile, place = self.source.read(padded), within(window, padded)
        return crop(tile, place), blank_pixels(tile.pixels, tile.valid, self.value)[place.slices].copy()


def leaving_a_class(settings: Settings) -> Settings:
    """Return the settings with which a mode finds all classes but the surround."""
    hier = replace(settings.hier, max_k=max(settings.hier.max_k - 1, 1))
    return replace(settings, k="auto" if settings.k == "auto" else settings.k - 1, hier=hier)


def with_surround(found: FoundClasses[Parameters]) -> FoundClasses[Parameters]:
    """Add the surround to what a mode found. `Model.without_surround` undoes this."""
    tree = found.hierarchy
    if tree is not None:
        levels = np.pad(tree.levels + 1, ((1, 0), (1, 0)), constant_values=((1, 1), (0, 0)))
        # No site lies in the surround, so its split has no cost of its own. It is given twice the gain of all others.
        tree = Hierarchy(levels, np.r_[3 * tree.costs[0] - 2 * tree.costs.min(), tree.costs])
    return replace(
        found,
        k=found.k + 1,
        hierarchy=tree,
        runners_up=tuple(k + 1 for k in found.runners_up),
        notes=(*found.notes, "class 1 is the blank surround"),
    )
