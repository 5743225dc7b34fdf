"""From any number of bands to the few planes in which tones are compared."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32, Float64
from segtool.data.raster import Tile
from segtool.features.probe import probe
from segtool.modes.phases.parameters import Projection

MOST_PLANES = 6
EMPTY_PLANE = 1e-9  # of the first plane's variance: no more than rounding, as between the bands of a grey RGB image
EXTREME_SHARE = 0.0005  # of the pixels at either end, which may be faults of the sensor
LEEWAY = 1.0  # samples are clipped this many ranges beyond the range of the rest, or of black to white if that is flat
SAMPLES_AT_ONCE = 2**18
LUMA = (0.299, 0.587, 0.114)
TAILS = 2.3  # a Gaussian is cut at this many σ
SHRINKAGE = 0.2  # toward equal noise in all directions, so that a plane with hardly any does not decide alone


def principal_planes(tiles: Sequence[Tile]) -> Projection:
    """Return the projection on the axes along which the valid pixels vary most."""
    samples = np.concatenate([probe([tile.pixels], tile.valid, len(tiles))[0] / tile.white for tile in tiles])
    ordered, extremes = np.sort(samples, axis=0), int(EXTREME_SHARE * len(samples))
    low, high = float(ordered[extremes].min()), float(ordered[-1 - extremes].max())
    leeway = LEEWAY * (high - low)
    low, high = min(low - leeway, 0), max(high + leeway, 1)
    samples = samples.clip(low, high).astype(np.float64)
    centre = samples.mean(axis=0)
    variances, axes = np.linalg.eigh((samples - centre).T @ (samples - centre))
    count = np.clip(np.count_nonzero(variances > EMPTY_PLANE * variances[-1]), 1, MOST_PLANES)
    axes = axes.T[::-1][:count]
    axes = axes * np.where(axes.sum(axis=1) < 0, -1, 1)[:, None]  # libraries differ in the sign that they give
    return Projection(axes.astype(np.float32), centre.astype(np.float32), low, high)


def project(tile: Tile, projection: Projection) -> Float32:
    """Return a tile as (planes, rows, cols), with 0 where it is not valid."""
    pixels = tile.pixels.reshape(-1, tile.pixels.shape[2])
    matrix, step = projection.matrix / np.float32(tile.white), max(1, SAMPLES_AT_ONCE // pixels.shape[1])
    planes = np.empty((len(matrix), len(pixels)), np.float32)
    for first in range(0, len(pixels), step):
        samples = pixels[first : first + step].astype(np.float32)
        samples.clip(projection.low * tile.white, projection.high * tile.white, out=samples)
        planes[:, first : first + step] = np.dot(matrix, samples.T)
    planes -= (projection.matrix @ projection.centre)[:, None]
    if tile.valid is not None:
        planes[:, ~tile.valid.ravel()] = 0
    return planes.reshape(-1, *tile.shape)


def lightness(tones: Array, projection: Projection, is_rgb: bool) -> Array:
    """Return a number for each of some (tones, planes) that rises with its luma, or with the mean of its bands."""
    bands = tones @ np.linalg.pinv(projection.matrix).T
    return bands @ LUMA if is_rgb else bands.mean(axis=1)


def whitening(scatter: Array) -> Float64:
    """Return the symmetric matrix that evens out a (planes, planes) scatter, and keeps about its size."""
    variances, axes = np.linalg.eigh(scatter.astype(np.float64))
    relative = variances / variances.mean() if variances.mean() > 0 else np.ones(len(variances))
    return np.asarray(axes / np.sqrt((1 - SHRINKAGE) * relative + SHRINKAGE) @ axes.T)


def squared_distances(first: Array, second: Array) -> Array:
    """Return the squared distance from each row of `first` to each row of `second`."""
    return np.asarray(sum((one[:, None] - other) ** 2 for one, other in zip(first.T, second.T, strict=True)))


def gaps(tones: Array) -> Array:
    """Return the distance from each of some (tones, planes) to the nearest other one."""
    return np.sqrt((squared_distances(tones, tones) + np.diag(np.full(len(tones), np.inf))).min(axis=1))


def reach(sigma: float) -> int:
    """Return how many pixels a Gaussian reaches to either side."""
    return max(1, round(TAILS * sigma))


def gaussian(sigma: float) -> Float32:
    """Return a Gaussian's weights from -reach to reach."""
    return np.asarray(cv2.getGaussianKernel(2 * reach(sigma) + 1, sigma, cv2.CV_32F), np.float32).ravel()


def noise_gain(sigma: float) -> float:
    """Return the factor by which `blurred` multiplies the deviation of white noise."""
    return float(np.square(gaussian(sigma)).sum())


def blurred(planes: Float32, sigma: float, valid: Bool | None = None) -> Float32:
    """Return the Gaussian mean of the valid pixels around each pixel of (planes, rows, cols). The others must be 0."""
    taps, result = gaussian(sigma), np.empty_like(planes)
    for plane, target in zip(planes, result, strict=True):
        cv2.sepFilter2D(plane, -1, taps, taps, dst=target, borderType=cv2.BORDER_REFLECT)
    if valid is not None:
        result /= np.maximum(blurred(valid[None].astype(np.float32), sigma), np.float32(1e-12))
    return result
