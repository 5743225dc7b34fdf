"""How blocks of an image look, in a few numbers that a gain and an offset change in a known way.

The first column is a block's tone, midway between its dark and bright parts, so that the shares of fine phases do not
matter. Contrasts follow: the range between those parts, and the mean steps between pixels at three scales and in
several directions. The rest are each band's difference from the mean of the bands. A gain multiplies all columns, and
an offset moves the tone alone.
"""

import cv2
import numpy as np

from segtool.data.arrays import Float32
from segtool.data.light import Exposure, Shading
from segtool.data.survey import Survey, spread_pixels
from segtool.features.block_tones import mean_band
from segtool.features.shading import evened

SIDE = 32  # of a block
PAIRS = 64  # of blocks that touch
LEAST_PAIRS = 2
STEPS = ((0, 1, 0), (0, 0, 1), (1, 1, 1), (1, 1, -1), (2, 1, 0), (2, 0, 1))  # halvings, pixels down, pixels across
CONTRASTS = slice(1, 2 + len(STEPS))  # their columns
PIXEL_STEPS = slice(2, 4)  # those of the steps to the next pixel
MOST_COLOURS = 5  # more bands are averaged in groups
EXTREME = 0.05  # the share of a halved block that is darker than its dark part, or brighter than its bright one
FLAT = np.float32(0.002)  # of the range, added to a contrast before its logarithm
LEAST_TONE_SPREAD, LEAST_LOG_SPREAD = 0.004, 0.04  # a grey level, and 4%
METRIC_ROUNDS = 3
UNWEIGHTING = 1.5  # makes up for the spread that the weights take away


def look_columns(bands: int) -> int:
    """Return the number of columns for an image of so many bands."""
    return CONTRASTS.stop + (min(bands, MOST_COLOURS) if bands > 1 else 0)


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
    centres = (
        places[index * SIDE + SIDE // 2, None, None] for places, index in ((survey.rows, down), (survey.cols, across))
    )
    return _describe(evened(grid[down, :, across], shading, *centres), ranges)


def _describe(blocks: Float32, ranges: Float32) -> Float32:
    count, bands = len(blocks), len(ranges)
    shares = blocks.reshape(count, SIDE, -1)
    shares *= np.tile(1 / ranges, SIDE)
    np.clip(shares, -1e6, 1e6, out=shares)  # so that no square of an outlier overflows
    greys = [mean_band(blocks)]
    for side in (SIDE // 2, SIDE // 4):
        halved = cv2.resize(greys[-1].reshape(-1, 2 * side), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        greys.append(np.asarray(halved, np.float32).reshape(count, side, side))
    rank = int(EXTREME * greys[1][0].size)
    dark, bright = np.sort(greys[1].reshape(count, -1))[:, [rank, -1 - rank]].T
    columns = [(dark + bright) / 2, bright - dark, *(_mean_step(greys[level], *step) for level, *step in STEPS)]
    if bands > 1:
        means = shares.mean(1).reshape(count, SIDE, bands).mean(1)
        groups = np.array_split(means - means.mean(1, keepdims=True), min(bands, MOST_COLOURS), axis=1)
        columns += [group.mean(1) for group in groups]
    return np.stack(columns, axis=1, dtype=np.float32)


def _mean_step(blocks: Float32, down: int, across: int) -> Float32:
    """Return each block's mean absolute difference between pixels so far apart. A row runs on into the next."""
    flat, lag = blocks.reshape(len(blocks), -1), down * blocks.shape[2] + across
    steps = flat[:, lag:] - flat[:, :-lag]
    return np.asarray(np.abs(steps, out=steps).mean(1), np.float32)


def exposed(looks: Float32, exposure: Exposure) -> Float32:
    """Return the looks that the blocks have after a change of exposure."""
    changed = looks * np.float32(exposure.gain)
    changed[:, 0] += exposure.offset
    return changed


def coordinates(looks: Float32) -> Float32:
    """Return the looks with their contrasts as logarithms, in which like blocks lie close together."""
    places = looks.copy()
    places[:, CONTRASTS] = np.log(looks[:, CONTRASTS] + FLAT)
    return places


def fit_metric(looks: Float32) -> Float32:
    """Return the matrix that takes coordinates to a space in which blocks of one class are about 1 apart.

    Blocks that touch mostly share a class. Cauchy weights leave out the pairs that do not.
    """
    places = coordinates(looks).astype(np.float64)
    steps, columns = places[::2] - places[1::2], looks.shape[1]
    least = np.full(columns, LEAST_TONE_SPREAD)
    least[CONTRASTS] = LEAST_LOG_SPREAD
    metric = np.diag(1 / np.maximum(np.sort(np.abs(steps), axis=0)[len(steps) // 2], least))
    for _ in range(METRIC_ROUNDS):
        weights = 1 / (1 + ((steps @ metric) ** 2).mean(1)) ** 2
        scatter = (steps.T * weights) @ steps / weights.sum() * UNWEIGHTING + np.diag(least**2)
        metric = np.linalg.inv(np.linalg.cholesky(scatter)).T
    return np.asarray(metric / columns**0.5, np.float32)
