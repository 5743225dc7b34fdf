"""From labels at the working resolution to labels at the input's.

A working pixel is called a cell here. Around each cell near a border, a class's indicator is regressed on colour, as in
a guided filter (He, Sun and Tang). The class's score at an input pixel is what the pixel's own colour predicts, plus
the residuals of the cells around, interpolated smoothly. Where colour tells the sides apart, the border thus follows
the input's edge. Elsewhere the regression is flat, the residuals are the indicator, and the border is a smooth curve.
"""

from fractions import Fraction
from typing import Any

import cv2
import numpy as np

from segtool.data.arrays import Float32, Int64, UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Tile, Window
from segtool.frozen import frozen
from segtool.numerics.compiler import callee, kernel

REACH = 2  # cells on each side that add to a pixel's score
RIM = REACH + 4  # cells that a tile needs around it; at the largest scale the next pixel is four cells away
SPAN = 2 * REACH + 1
AROUND = SPAN * SPAN
SMOOTHING = 0.8  # σ of the interpolation, in cells: it hides their corners and keeps a line two cells wide
FAINT = 0.02  # differences of colour below this share of white are not trusted
TELLING = 0.5  # a regression that explains less than this share of the indicator is flattened in proportion
TAPS_PER_CELL = 6  # a pixel's colour is the mean of 3 × 3 samples this close, lest noise fray the border


@frozen
class Placed:
    """Pixels, and where in their image they lie."""

    tile: Tile
    window: Window


@frozen
class _Axis:
    cells: Int64  # (pixels,): the cell that holds each pixel's centre
    bounds: Int64  # (cells + 1,): the first pixel of each cell
    weights: Float32  # (pixels, SPAN): of the cells around


def enlarge(maps: LabelMaps, cells: Placed, pixels: Placed, ratio: Fraction, leaf_classes: UInt8) -> LabelMaps:
    """Label `pixels` from the maps of `cells`, which show the same place, and RIM more, at `ratio` times the size.

    `leaf_classes` gives each leaf's class. A pixel takes its class first, and then one of that class's leaves.
    """
    down, across = (_axis(*spans, ratio) for spans in zip(pixels.window.slices, cells.window.slices, strict=True))
    valid = np.ones(pixels.tile.shape, np.uint8) if pixels.tile.valid is None else pixels.tile.valid.astype(np.uint8)
    colours, cell_colours = (part.tile.pixels.astype(np.float32) for part in (pixels, cells))
    bands, unit, step = colours.shape[2], 1 / pixels.tile.white, tap_step(ratio)
    shapes = (AROUND, bands), (AROUND, bands), (AROUND, AROUND), (AROUND, SPAN), (bands,)
    tables: list[Any] = [down.bounds, down.weights, across.bounds, across.weights]
    tables += [*np.empty((2, AROUND), np.uint8), *(np.empty(shape, np.float32) for shape in shapes)]

    def nearest(plane: UInt8) -> UInt8:
        return plane.take(across.cells, axis=1).take(down.cells, axis=0) * valid

    def choose(coarse: UInt8, families: UInt8, family_at: UInt8) -> UInt8:
        fine = nearest(coarse)
        near_border = np.flatnonzero(cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
        _choose(near_border, coarse, fine, families, family_at, cell_colours, colours, unit, step, *tables)
        return fine

    labels = choose(maps.labels, (np.arange(256) > 0).astype(np.uint8), valid)
    leaves = None if maps.leaves is None else choose(maps.leaves, leaf_classes.copy(), labels)
    return LabelMaps(labels, leaves, None if maps.confidence is None else nearest(maps.confidence))


def tap_step(ratio: Fraction) -> int:
    """Return from how far, in input pixels, a pixel's colour is gathered."""
    return max(1, round(1 / (ratio * TAPS_PER_CELL)))


def _axis(pixels: slice, cells: slice, ratio: Fraction) -> _Axis:
    cell, rest = np.divmod((2 * np.arange(pixels.start, pixels.stop) + 1) * ratio.numerator, 2 * ratio.denominator)
    distances = (rest / (2 * ratio.denominator) - 0.5)[:, None] - np.arange(-REACH, REACH + 1)
    weights = np.exp(-0.5 * np.square(distances / SMOOTHING))
    weights /= weights.sum(axis=1, keepdims=True)
    bounds = np.searchsorted(cell, np.arange(cells.start, cells.stop + 1))
    return _Axis(cell - cells.start, bounds, weights.astype(np.float32))


@kernel(
    "void(i8[::1], u1[:, ::1], u1[:, ::1], u1[::1], u1[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4, i8,"
    " i8[::1], f4[:, ::1], i8[::1], f4[:, ::1],"
    " u1[::1], u1[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1])"
)
def _choose(
    near_border: Int64,
    coarse: UInt8,
    fine: UInt8,
    families: UInt8,  # a pixel may take only the labels whose family is its own
    family_at: UInt8,
    cell_colours: Float32,
    colours: Float32,
    unit: float,
    step: int,
    row_bounds: Int64,
    row_weights: Float32,
    col_bounds: Int64,
    col_weights: Float32,
    labels_around: UInt8,  # scratch, from here on
    rivals: UInt8,
    colours_around: Float32,
    slopes: Float32,
    residuals: Float32,
    residuals_in_row: Float32,
    colour: Float32,
) -> None:
    for cell in near_border:
        i, j = cell // coarse.shape[1], cell % coarse.shape[1]
        if coarse[i, j] == 0:
            continue
        count = _gather(coarse, cell_colours, unit, i, j, labels_around, colours_around, rivals)
        for rival in range(count):
            _regress(labels_around, colours_around, rivals[rival], slopes[rival], residuals[rival])
        for y in range(row_bounds[i], row_bounds[i + 1]):
            for rival in range(count):
                for dx in range(SPAN):
                    total = np.float32(0)
                    for dy in range(SPAN):
                        total += row_weights[y, dy] * residuals[rival, dy * SPAN + dx]
                    residuals_in_row[rival, dx] = total
            for x in range(col_bounds[j], col_bounds[j + 1]):
                if family_at[y, x] == 0:
                    continue
                _colour_at(colours, family_at, unit, y, x, step, colour)
                best = np.float32(-1e30)
                for rival in range(count):
                    score = np.float32(0)
                    for dx in range(SPAN):
                        score += col_weights[x, dx] * residuals_in_row[rival, dx]
                    for band in range(len(colour)):
                        score += slopes[rival, band] * colour[band]
                    if score > best and families[rivals[rival]] == family_at[y, x]:
                        best, fine[y, x] = score, rivals[rival]


@callee
def _gather(
    coarse: UInt8, cell_colours: Float32, unit: float, i: int, j: int, labels: UInt8, colours: Float32, rivals: UInt8
) -> int:
    """Collect the cells around, with the centre in place of any that is missing. Count the labels that touch it."""
    count = 0
    for place in range(AROUND):
        y, x = i + place // SPAN - REACH, j + place % SPAN - REACH
        if not (0 <= y < coarse.shape[0] and 0 <= x < coarse.shape[1]) or coarse[y, x] == 0:
            y, x = i, j
        labels[place] = coarse[y, x]
        for band in range(colours.shape[1]):
            colours[place, band] = unit * cell_colours[y, x, band]
        is_new = abs(y - i) <= 1 and abs(x - j) <= 1
        for rival in range(count):
            is_new &= rivals[rival] != labels[place]
        if is_new:
            rivals[count] = labels[place]
            count += 1
    return count


@callee
def _regress(labels: UInt8, colours: Float32, label: int, slopes: Float32, residuals: Float32) -> None:
    """Fit a label's indicator to colour, whose variance is taken to be the same in every direction."""
    share, variance, explained = 0.0, FAINT**2, 0.0
    for place in range(AROUND):
        share += (labels[place] == label) / AROUND
    for band in range(len(slopes)):
        mean, square, covariance = 0.0, 0.0, 0.0
        for place in range(AROUND):
            mean += colours[place, band] / AROUND
            square += np.float64(colours[place, band]) ** 2 / AROUND
            covariance += ((labels[place] == label) - share) * colours[place, band] / AROUND
        variance += square - mean**2
        explained += covariance**2
        slopes[band] = covariance
    trust = explained / (variance * share * (1 - share) + 1e-12)  # R²
    for place in range(AROUND):
        residuals[place] = labels[place] == label
    for band in range(len(slopes)):
        slopes[band] *= min(1.0, trust / TELLING) / variance
        for place in range(AROUND):
            residuals[place] -= slopes[band] * colours[place, band]


@callee
def _colour_at(colours: Float32, valid: UInt8, unit: float, y: int, x: int, step: int, colour: Float32) -> None:
    for band in range(len(colour)):
        total, count = np.float32(0), np.float32(0)
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                row, col = y + dy * step, x + dx * step
                if 0 <= row < valid.shape[0] and 0 <= col < valid.shape[1] and valid[row, col]:
                    total += colours[row, col, band]
                    count += np.float32(1)
        colour[band] = unit * total / count
