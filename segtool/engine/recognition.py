"""Telling a photograph from an image that is made of textures, by its lightness alone.

A texture may flicker from one small block to the next, but its statistics are steady over longer distances until a
border comes. A photograph is the reverse: close blocks are alike, while light, focus and perspective drift everywhere.
"""

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32, UInt8
from segtool.numerics.compiler import kernel
from segtool.numerics.smoothing import gaussian_taps, smooth

BLOCK = 8  # pixels
BINS = 8  # of lightness, each half a standard deviation wide
FAINT = 0.01  # in standard deviations of lightness, or in log contrast: what is less counts as nothing
LEAST_BLOCKS = 100  # fewer than this, 80 pixels square, hold too few windows for a lattice
FLAT_SHARE = 0.3  # of blocks with no contrast at all, which only a drawing or an empty backdrop has
CONTRAST_WEIGHT, LIGHTNESS_WEIGHT = 0.3, 0.45  # of the logs below, beside 1 for the flicker of the histograms
LEAST_FLICKER = 0.07  # a synthetic pattern whose period divides the block does not flicker at all
THRESHOLD = 0.74  # benchmark mosaics reach 0.67, and half of the photographs lie above 0.85


def is_photograph(light: Float32, valid: Bool | None) -> bool:
    """Whether edge-bounded regions suit an image better than a lattice. In doubt they do not."""
    return likeness(light, valid) > THRESHOLD


def likeness(light: Float32, valid: Bool | None) -> float:
    """Return drift over flicker on a log scale. It is infinite for a drawing, and for too small an image."""
    rows, cols = (side // BLOCK * BLOCK for side in light.shape)
    mask = np.ones((rows, cols), np.uint8) if valid is None else valid[:rows, :cols].astype(np.uint8)
    if np.count_nonzero(mask) < LEAST_BLOCKS * BLOCK**2:
        return np.inf
    mean, deviation = (value.item() for value in cv2.meanStdDev(light[:rows, :cols], mask=mask))
    light = (light[:rows, :cols] - np.float32(mean)) * np.float32(1 / max(deviation, 1e-6))
    used = _shrink(mask, BLOCK) > 0  # the mean is rounded, so these blocks are mostly valid
    fine, coarse = _contrast(light, BLOCK), _contrast(_shrink(light, BLOCK // 2), 2)
    if np.count_nonzero(used & (fine < FAINT / 10)) >= FLAT_SHARE * np.count_nonzero(used):
        return np.inf
    fine, coarse = (np.log(contrast + 2 * FAINT) for contrast in (fine, coarse))
    return float(
        CONTRAST_WEIGHT * (_drift(fine, used, sigma=2, lag=4) - _flicker(coarse[None], used))
        + LIGHTNESS_WEIGHT * _drift(_shrink(light, BLOCK), used, sigma=1, lag=3)
        - _flicker(np.sqrt(_histograms(light)), used)
    )


def _shrink(plane: Array, times: int) -> Array:
    return cv2.resize(plane, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def _contrast(plane: Float32, block: int) -> Float32:
    """Return each block's mean step between neighbours, across plus down."""
    padded = cv2.copyMakeBorder(plane, 0, 1, 0, 1, cv2.BORDER_REFLECT_101)
    return _shrink(cv2.absdiff(plane, padded[1:, :-1]) + cv2.absdiff(plane, padded[:-1, 1:]), block)


def _histograms(light: Float32) -> Float32:
    """Return (bins, rows, cols): each block's histogram."""
    shares = np.zeros((BINS, light.shape[0] // BLOCK, light.shape[1] // BLOCK), np.float32)
    _count(np.clip(2 * light + BINS / 2, 0, BINS - 1).astype(np.uint8), shares)
    return shares


@kernel("void(u1[:, ::1], f4[:, :, ::1])")
def _count(bins: UInt8, shares: Float32) -> None:
    for row in range(bins.shape[0]):
        for within in range(BLOCK):  # neighbours often share a bin, and counting them in turn would stall
            for block in range(shares.shape[2]):
                shares[bins[row, block * BLOCK + within], row // BLOCK, block] += np.float32(1 / BLOCK**2)


def _steps(planes: Float32, used: Bool, lag: int) -> Float32:
    """Return the root mean square differences of (planes, rows, cols) between used blocks that lie `lag` apart."""
    down = np.square(planes[:, lag:] - planes[:, :-lag]).mean(0)[used[lag:] & used[:-lag]]
    across = np.square(planes[..., lag:] - planes[..., :-lag]).mean(0)[used[:, lag:] & used[:, :-lag]]
    steps = np.sqrt(np.concatenate([down, across]))
    return steps if len(steps) else np.zeros(1, np.float32)


def _flicker(planes: Float32, used: Bool) -> float:
    return np.log(max(_steps(planes, used, 1).mean(), LEAST_FLICKER))


def _drift(plane: Float32, used: Bool, sigma: float, lag: int) -> float:
    """The mean is taken of the logs, so that the few large steps across a mosaic's borders count for little."""
    sums, cover = smooth(np.stack([plane * used, used]), gaussian_taps(sigma))
    return np.log(_steps((sums / np.maximum(cover, 1e-6))[None], used, lag) + FAINT).mean()
