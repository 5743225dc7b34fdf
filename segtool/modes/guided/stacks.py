"""Moving (planes, rows, cols) stacks between lattices whose cells are aligned."""

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.numerics.smoothing import gaussian_taps, smooth

TINY = np.float32(1e-12)  # stands in for a weight of 0 in a division


def coarsen(planes: Array, times: int) -> Float32:
    """Average squares of times × times cells in the last two axes, which are multiples of `times`."""
    *leading, rows, cols = planes.shape
    means: Array = np.asarray(planes, np.float32).reshape(-1, cols)
    for _ in range(times.bit_length() - 1):  # OpenCV halves in vector instructions
        means = cv2.resize(means, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return means.reshape(*leading, rows // times, cols // times)


def refine(planes: Float32, times: int) -> Float32:
    """Interpolate linearly between the centres of the cells."""
    finer = np.empty((len(planes), planes.shape[1] * times, planes.shape[2] * times), np.float32)
    for plane, target in zip(planes, finer, strict=True):
        cv2.resize(plane, target.shape[::-1], dst=target)
    return finer


def local_means(weighted: Float32, weights: Float32, sigma: float) -> Float32:
    """Return Gaussian means about each cell, of planes that are already multiplied by the (rows, cols) weights."""
    taps = gaussian_taps(sigma)
    means = smooth(weighted, taps)
    means *= 1 / (smooth(weights, taps) + TINY)
    return means
