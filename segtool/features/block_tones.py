"""The log tones of a grid of blocks, from which uneven light is judged.

A block has four. Its mean is steady within a texture, its highest and lowest values among very fine phases, and the
tone of its calmest spot among coarser ones.
"""

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.raster import Window
from segtool.data.survey import Survey
from segtool.frozen import frozen

BLOCKS = 1024  # about so many cover an image
LEAST_SIDE = 4  # of a block, in the image of half the size
LEAST_PAIRS = 32
LEAST_COVER = 0.75  # the share of a block that must be valid
LAGS = (2, 4)  # in blocks, between the two of a pair
DARK = 0.02  # of a usual tone, added before the logarithm so that black does not dominate
CALMEST = 3  # the index of that tone


@frozen
class BlockTones:
    """The blocks of a survey."""

    tones: Float32  # (4, rows, cols)
    usable: Bool  # (rows, cols)
    rows: Array  # the image's row at the centre of each
    cols: Array
    side: int  # in pixels of the survey
    frame: Window  # the part of the image that they span

    def differences(self, planes: Float32, lags: tuple[int, ...] = LAGS) -> Float32:
        """Return (planes, pairs): the differences in (planes, rows, cols) between usable blocks so far apart."""
        steps = np.concatenate([(one - other).reshape(len(planes), -1) for one, other in _pairs(planes, lags)], axis=1)
        if self.usable.all():
            return steps
        return steps[:, np.concatenate([one & other for one, other in _pairs(self.usable, lags)], axis=None)]


def block_tones(survey: Survey) -> BlockTones | None:
    """Return a survey's blocks, or None if it has too few, or has negative tones, which no light gives."""
    side = max(LEAST_SIDE, round((len(survey.rows) * len(survey.cols) / BLOCKS) ** 0.5 / 2))
    rows, cols = len(survey.rows) // (2 * side), len(survey.cols) // (2 * side)
    if rows * cols < LEAST_PAIRS:
        return None
    part = np.s_[: 2 * side * rows, : 2 * side * cols]
    with np.errstate(all="ignore"):  # invalid pixels hold anything
        highs = lows = _halved(survey.values[part])
    counts = np.full((rows, cols), side**2, np.float32)
    if survey.valid is not None:
        valid = _halved(survey.valid[part][..., None]) == 1
        counts = _per_block(np.add, valid.astype(np.float32), side)
        highs, lows = np.where(valid, highs, np.float32(0)), np.where(valid, lows, np.float32(np.inf))
    usable = counts >= LEAST_COVER * side**2
    if min(sum(np.count_nonzero(a & b) for a, b in _pairs(usable, (lag,))) for lag in (1, *LAGS)) < LEAST_PAIRS:
        return None
    with np.errstate(over="ignore"):
        means = _per_block(np.add, highs, side) / np.maximum(counts, 1)
    darkest, usual = np.sort(means[usable])[(np.array([0.02, 0.75]) * usable.sum()).astype(np.intp)]
    if darkest < 0 or usual <= 0:
        return None
    extremes = _per_block(np.maximum, highs, side), _per_block(np.minimum, lows, side)
    tones = np.where(usable, np.array([means, *extremes, _calmest(highs, lows, side)]), 0)
    top, left = int(survey.rows[0]), int(survey.cols[0])
    return BlockTones(
        tones=log_tones(tones, usual),
        usable=usable,
        rows=survey.rows[part[0]].reshape(rows, -1).mean(1),
        cols=survey.cols[part[1]].reshape(cols, -1).mean(1),
        side=2 * side,
        frame=Window(top, left, int(survey.rows[-1]) + 1 - top, int(survey.cols[-1]) + 1 - left),
    )


def log_tones(tones: Array, usual: float) -> Float32:
    """Return finite logarithms, whatever the outliers."""
    return np.asarray(np.log(np.clip(tones, 0, 1e6 * usual) / usual + DARK), np.float32)


def mean_band(values: Array) -> Float32:
    """Return the mean over the last axis, which NumPy is slow to take if that is short."""
    bands = values.shape[-1]
    if bands == 1:
        return np.asarray(values[..., 0], np.float32)
    means = np.asarray(values, np.float32).reshape(-1, bands) @ np.full(bands, 1 / bands, np.float32)
    return means.reshape(values.shape[:-1])


def _halved(values: Array) -> Float32:
    """Return the mean of all bands over squares of four pixels."""
    rows, cols, bands = values.shape
    sums = np.add(values[::2], values[1::2], dtype=np.float32).reshape(-1, 2 * bands)
    return np.asarray(sums @ np.full(2 * bands, 1 / (4 * bands), np.float32)).reshape(rows // 2, cols // 2)


def _per_block(combine: np.ufunc, plane: Float32, side: int) -> Float32:
    strips = combine.reduce(plane.reshape(-1, side, plane.shape[1]), axis=1)
    return np.asarray(combine.reduce(np.ascontiguousarray(strips.reshape(len(strips), -1, side).transpose(2, 0, 1))))


def _calmest(highs: Float32, lows: Float32, side: int) -> Float32:
    """Return the mean of the 3 × 3 pixels with the least range in each block. Invalid ones are 0 and infinity."""
    rows, cols, square = len(highs) // side, highs.shape[1] // side, np.ones((3, 3), np.uint8)
    ranges = cv2.absdiff(cv2.dilate(lows, square), cv2.erode(highs, square))
    best = ranges.reshape(rows, side, cols, side).swapaxes(1, 2).reshape(rows, cols, -1).argmin(2)
    down, across = np.ogrid[: rows * side : side, : cols * side : side]
    third = np.full(3, 1 / 3, np.float32)  # a box filter's running sums would carry an outlier's rounding along
    return np.asarray(cv2.sepFilter2D(highs, -1, third, third)[down + best // side, across + best % side], np.float32)


def _pairs(planes: Array, lags: tuple[int, ...]) -> list[tuple[Array, Array]]:
    down = [(planes[..., lag:, :], planes[..., :-lag, :]) for lag in lags]
    return down + [(planes[..., lag:], planes[..., :-lag]) for lag in lags]
