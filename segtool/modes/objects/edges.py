"""How likely each cell is to lie on the outline of something."""

from functools import lru_cache

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.modes.objects.cells import Sketch
from segtool.numerics.smoothing import gaussian_taps, smooth

FINE, COARSE = 0.6, 2.5  # σ of the two colour gradients, in cells
TEXTURE = 2.0  # σ of the texture gradient, in pairs of cells
SURROUND = 7  # cells: the side of the square in which the calmer side of an edge is sought
CALM = 0.3  # added to the surround's relative slope, so that faint edges in a clear sky stay faint
LEAST_SLOPE = 1e-3  # added to a plane's mean slope, so that a plane of mere rounding noise is not amplified
LEAST_MEAN = 0.05  # likewise for the slopes that have been divided by it
NO_SLOPE, FULL_SLOPE = 0.002, 0.2  # with no fine slope there is no edge, whatever the wider filters see from afar


def edge_strength(sketch: Sketch, textures: int) -> Float32:
    """Return the edge strength of each cell, about 1 on average. The last `textures` channels describe texture.

    It is the colour gradient, raised where the texture changes too and lowered where both sides are busy. Each colour
    plane counts by its own mean slope, so the faint chroma of Lab weighs as much as lightness.
    """
    valid = sketch.valid
    fine, coarse = (_squared_slopes(sketch.colour, valid, sigma) for sigma in (FINE, COARSE))
    gains = np.array([(cv2.mean(np.sqrt(plane), valid.view(np.uint8))[0] + LEAST_SLOPE) ** -2 for plane in fine])
    fine, coarse = (
        _relative(np.sqrt(np.einsum("p,prc->rc", gains.astype(np.float32), slopes)), valid) for slopes in (fine, coarse)
    )
    calmer_side = cv2.erode(_blur(fine[None], valid, COARSE)[0], np.ones((SURROUND, SURROUND), np.uint8))
    strength = (fine + coarse) / (_blur(calmer_side[None], valid, COARSE)[0] + np.float32(CALM))
    strength *= np.clip((fine - NO_SLOPE) / FULL_SLOPE, 0, 1)
    if textures:
        change = np.sqrt(_squared_slopes(sketch.binned[-textures:, ::2, ::2], valid[::2, ::2], TEXTURE).sum(0))
        change = cv2.resize(change, None, fx=2, fy=2)[: valid.shape[0], : valid.shape[1]]
        strength *= np.sqrt(_relative(change, valid))
    return _relative(strength, valid)


def _relative(plane: Array, valid: Bool) -> Array:
    return plane / np.float32(cv2.mean(plane, valid.view(np.uint8))[0] + LEAST_MEAN)


def _blur(planes: Array, valid: Bool, sigma: float) -> Float32:
    """Average each plane's valid cells with Gaussian weights."""
    taps = gaussian_taps(sigma)
    if valid.all():
        sums, weights = smooth(planes, taps), _full_cover(valid.shape, sigma)
    else:
        sums, weights = smooth(planes * valid, taps), smooth(valid.astype(np.float32), taps) + np.float32(1e-12)
    sums /= weights
    return sums


@lru_cache(maxsize=3)
def _full_cover(shape: tuple[int, int], sigma: float) -> Float32:
    return smooth(np.ones(shape, np.float32), gaussian_taps(sigma))


def _squared_slopes(planes: Array, valid: Bool, sigma: float) -> Float32:
    """Return the squared length of each plane's gradient, by central differences."""
    blurred = _blur(planes, valid, sigma)
    for plane in blurred:
        along, across = (cv2.Sobel(plane, -1, x, 1 - x, ksize=1, borderType=cv2.BORDER_REPLICATE) for x in (0, 1))
        np.add(np.square(along, out=along), np.square(across, out=across), out=plane)
    return blurred
