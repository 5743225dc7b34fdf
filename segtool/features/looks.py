"""How small blocks of an image look, in a few numbers that a gain and an offset change in a known way.

The columns are a block's tone, midway between its dark and bright parts so that the shares of fine phases do not
matter; the range between those parts; the mean step between pixels down, and across; and each band's difference from
the mean of the bands. A gain multiplies all of them, and an offset moves the tone alone.
"""

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.data.light import Exposure, Shading
from segtool.data.survey import Survey, spread_pixels
from segtool.features.shading import correction, mean_band

SIDE = 16  # of a block
PAIRS = 96  # of blocks that touch
LEAST_PAIRS = 4
CONTRAST_END = 4  # the columns from 1 up to here are contrasts
MOST_COLOURS = 5  # more bands are averaged in groups
EXTREME = 3  # a block's dark and bright parts are this many from the ends, of its 64 means of four pixels
FLAT = np.float32(0.002)  # of the range, added to a contrast before its logarithm
LEAST_TONE_SPREAD, LEAST_LOG_SPREAD = 0.004, 0.08  # a grey level, and 8%


def look_columns(bands: int) -> int:
    """Return the number of columns for an image of so many bands."""
    return CONTRAST_END + (min(bands, MOST_COLOURS) if bands > 1 else 0)


def take_looks(survey: Survey, shading: Shading | None, ranges: Float32) -> Float32 | None:
    """Return (blocks, columns), where blocks 2i and 2i + 1 touch. It is None if too few blocks are wholly valid."""
    rows, cols = len(survey.rows) // SIDE, len(survey.cols) // SIDE - 1
    if rows < 1 or cols < 1:
        return None
    whole = None
    if survey.valid is not None:
        strips = survey.valid[: rows * SIDE, : (cols + 1) * SIDE].reshape(rows, SIDE, -1).all(1)
        valid = np.asarray(strips.reshape(rows, -1, SIDE).all(2))
        whole = valid[:, :-1] & valid[:, 1:]
    down, across = np.divmod(spread_pixels(PAIRS, rows * cols, whole), cols)
    if len(down) < LEAST_PAIRS:
        return None
    down, across = down.repeat(2), np.add.outer(across, [0, 1]).ravel()
    grid = survey.values[: rows * SIDE, : (cols + 1) * SIDE].reshape(rows, SIDE, cols + 1, SIDE, -1)
    blocks = grid[down, :, across].astype(np.float32)
    if shading:
        centres = survey.rows[down * SIDE + SIDE // 2], survey.cols[across * SIDE + SIDE // 2]
        blocks *= correction(shading, *centres)[:, None, None, None]
    return _describe(blocks, ranges)


def _describe(blocks: Float32, ranges: Float32) -> Float32:
    count, bands = len(blocks), len(ranges)
    shares = blocks.reshape(count, SIDE, -1)
    shares *= np.tile(1 / ranges, SIDE)
    np.clip(shares, -1e6, 1e6, out=shares)  # so that no square of an outlier overflows
    grey = mean_band(blocks)
    halved = cv2.resize(grey.reshape(-1, SIDE), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    dark, bright = np.sort(halved.reshape(count, -1))[:, [EXTREME, -1 - EXTREME]].T
    steps = (np.abs(np.diff(grey, axis=axis)).reshape(count, -1).mean(1) for axis in (1, 2))
    columns = [(dark + bright) / 2, bright - dark, *steps]
    if bands > 1:
        means = shares.mean(1).reshape(count, SIDE, bands).mean(1)
        groups = np.array_split(means - means.mean(1, keepdims=True), min(bands, MOST_COLOURS), axis=1)
        columns += [group.mean(1) for group in groups]
    return np.stack(columns, axis=1, dtype=np.float32)


def exposed(looks: Float32, exposure: Exposure) -> Float32:
    """Return the looks that the blocks have after a change of exposure."""
    changed = looks * np.float32(exposure.gain)
    changed[:, 0] += exposure.offset
    return changed


def coordinates(looks: Float32) -> Float32:
    """Return the looks with their contrasts as logarithms, in which like blocks lie close together."""
    places = looks.copy()
    places[:, 1:CONTRAST_END] = np.log(looks[:, 1:CONTRAST_END] + FLAT)
    return places


def neighbour_spreads(looks: Float32) -> Float32:
    """Return the median difference in each coordinate between blocks that touch, which mostly share a class."""
    places = coordinates(looks)
    least: Array = np.full(looks.shape[1], LEAST_TONE_SPREAD, np.float32)
    least[1:CONTRAST_END] = LEAST_LOG_SPREAD
    return np.maximum(np.sort(np.abs(places[::2] - places[1::2]), axis=0)[len(looks) // 4], least)
