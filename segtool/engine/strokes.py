"""Strokes at the working resolution, and their hold on the finished labels."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import RasterInfo, Window
from segtool.data.strokes import Strokes
from segtool.data.windows import split
from segtool.frozen import frozen

CERTAIN = np.uint8(255)
READ_SIDE = 4096  # pixels of the input that are read at once, which bounds the memory of a strong reduction


def scaled_strokes(strokes: Strokes, info: RasterInfo, ratio: Fraction) -> Strokes:
    """Return the strokes of an image at another resolution. No stroke is lost, however thin."""
    return strokes if ratio == 1 else _ScaledStrokes(strokes, info, ratio)


@frozen
class _ScaledStrokes:
    source: Strokes
    info: RasterInfo
    ratio: Fraction

    def read(self, window: Window) -> UInt8 | None:
        (top, bottom), (left, right) = (
            [min(limit, math.ceil(edge / self.ratio)) for edge in (span.start, span.stop)]
            for span, limit in zip(window.slices, (self.info.rows, self.info.cols), strict=True)
        )
        working, original = self.ratio.as_integer_ratio()
        scaled = np.zeros((window.rows, window.cols), np.uint8)
        for part in split(Window(top, left, bottom - top, right - left), READ_SIDE):
            if (painted := self.source.read(part)) is not None:
                rows, cols = np.nonzero(painted)
                down, across = (rows + part.top) * working // original, (cols + part.left) * working // original
                scaled[down - window.top, across - window.left] = painted[rows, cols]
        return scaled if scaled.any() else None


def keep_painted(maps: LabelMaps, painted: UInt8 | None) -> LabelMaps:
    """Give each painted pixel that holds data its class, with full confidence."""
    if painted is None:
        return maps
    held = (painted > 0) & (maps.labels > 0)
    confidence = None if maps.confidence is None else np.where(held, CERTAIN, maps.confidence)
    return replace(maps, labels=np.where(held, painted, maps.labels), confidence=confidence)
