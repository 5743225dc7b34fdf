"""Masks and maps of classes whose values were blurred, by lossy compression or by smooth edges."""

from dataclasses import replace

import cv2
import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.frozen import frozen
from segtool.storage.source import Samples, Source, noted

STRAY_VALUES = 8  # fewer values than this, that never fill an area, may well be thin classes
FLAT_SHARE = 1 / 4  # a class has at least this share of its pixels equal to their right and lower neighbours
BETWEEN_SHARE = 0.6  # of stray pixels lie between their neighbours' values, where a small object's would not
TONE_TOLERANCE = 1 / 5  # of the step between two tones: how far compression moves most pixels
AREA = np.ones((5, 5), np.uint8)  # an edge is narrower than this
TWO_TONE_SHARE = 0.9  # of the brighter pixels, and of the darker ones, are that near to their tone


def is_soft(grey: Array, lossy: bool) -> bool:
    """Whether many of a (rows, cols) map's values are no classes, but noise or the steps of an edge."""
    if grey.dtype != np.uint8 or min(grey.shape) < 2:
        return False
    corner = np.ascontiguousarray(grey[:-1, :-1])
    flat = np.ascontiguousarray((corner == grey[1:, :-1]) & (corner == grey[:-1, 1:]))
    counts, flat_counts = (
        cv2.calcHist([corner], [0], only, [256], [0, 256]).ravel() for only in (None, flat.view("u1"))
    )
    stray = flat_counts < FLAT_SHARE * counts
    if lossy or stray.sum() < STRAY_VALUES:
        return lossy and bool(stray.any())
    grey, around = np.ascontiguousarray(grey), np.ones((3, 3), np.uint8)
    between = (cv2.erode(grey, around) < grey) & (grey < cv2.dilate(grey, around))
    return bool(counts[stray].sum() < corner.size / 2 and between[stray[grey]].mean() >= BETWEEN_SHARE)


def bright_tone(grey: Array) -> float | None:
    """Return the tone of a map that is black and one other tone, but for blur and noise; otherwise None."""
    bright = grey > grey.max() / 2
    tone = float(np.median(grey[bright])) if bright.any() else 0
    # The pixels at an edge may have any value, so only those that lie within an area are asked.
    inner = cv2.morphologyEx(bright.view(np.uint8), cv2.MORPH_GRADIENT, AREA) == 0
    near = np.abs(grey - np.float32(tone) * bright) <= TONE_TOLERANCE * tone
    if cv2.erode((~near).view(np.uint8), AREA).any():  # a third tone
        return None
    sides = [near[inner & side] if (inner & side).any() else near[side] for side in (bright, ~bright)]
    return tone if tone and all(side.mean() >= TWO_TONE_SHARE for side in sides if side.size) else None


def thresholded(source: Source, tone: float) -> Source:
    """Return a source that is `tone` where the given one is nearer to that than to black, and 0 elsewhere."""
    note = f"{source.name} has soft edges or compression noise, so values up to {tone / 2:g} were taken as 0."
    return noted(replace(source, bands=1, read=Threshold(source, tone).read), note)


@frozen
class Threshold:
    """Reads a source as two tones."""

    source: Source
    tone: float

    def read(self, window: Window) -> Samples:
        """Return a window, with one band."""
        samples = self.source.read(window)
        bright = brightest_band(samples.values) > self.tone / 2
        return Samples(bright[..., None] * samples.values.dtype.type(self.tone), samples.valid)


def brightest_band(values: Array) -> Array:
    """Reduce (rows, cols, bands) to (rows, cols). NumPy would be slow along so short a last axis."""
    return np.ascontiguousarray(np.moveaxis(values, 2, 0)).max(axis=0)
