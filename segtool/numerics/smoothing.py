"""Separable smoothing of a stack of small planes, on which OpenCV would spend more time starting than working."""

from functools import cache

import numpy as np

from segtool.data.arrays import Float32
from segtool.numerics.compiler import kernel

TAILS = 2.5  # a Gaussian is cut at this many σ


@cache
def gaussian_taps(sigma: float) -> Float32:
    """Return a Gaussian's weights at 0, 1, 2... from its centre. Both sides together sum to 1."""
    taps = np.exp(-0.5 * (np.arange(np.ceil(TAILS * sigma) + 1) / sigma) ** 2)
    return (taps / (2 * taps.sum() - taps[0])).astype(np.float32)


def box_taps(side: float) -> Float32:
    """Return the share of each cell, from the centre outwards, that a box of this side covers."""
    return np.clip(max(side, 1) / 2 + 0.5 - np.arange(np.ceil(side / 2 + 0.5)), 0, 1).astype(np.float32)


def smooth(planes: Float32, taps: Float32) -> Float32:
    """Convolve the last two axes with symmetric taps, taking what lies outside as 0."""
    planes = np.ascontiguousarray(planes, np.float32)
    rows, cols = planes.shape[-2:]
    reach, result = len(taps) - 1, np.empty_like(planes)
    padded, across = np.zeros((2, (rows + 2 * reach + 1) * (cols + reach)), np.float32)
    _smooth(planes.reshape(-1, rows, cols), taps, padded, across, result.reshape(-1, rows, cols))
    return result


@kernel("void(f4[:, :, ::1], f4[::1], f4[::1], f4[::1], f4[:, :, ::1])")
def _smooth(planes: Float32, taps: Float32, padded: Float32, across: Float32, result: Float32) -> None:
    """With zeros between its rows a plane is one long line, and both passes are long, plain loops."""
    count, rows, cols = planes.shape
    reach = len(taps) - 1
    pitch = cols + reach
    first, length = reach * pitch, rows * pitch
    for plane in range(count):
        for row in range(rows):
            line, given = padded[first + row * pitch :], planes[plane, row]
            for col in range(cols):
                line[col] = given[col]
            line = line[cols:]
            for col in range(reach):
                line[col] = 0
        for source, target, step in ((padded, across, 1), (across, padded, pitch)):
            sums, centre = target[first:], source[first:]
            for index in range(length):
                sums[index] = taps[0] * centre[index]
            for tap in range(1, reach + 1):
                before, after, weight = source[first - tap * step :], source[first + tap * step :], taps[tap]
                for index in range(length):
                    sums[index] += weight * (before[index] + after[index])
        for row in range(rows):
            line, smoothed = padded[first + row * pitch :], result[plane, row]
            for col in range(cols):
                smoothed[col] = line[col]
