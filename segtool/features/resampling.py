"""A tile at another resolution."""

from fractions import Fraction

import cv2
import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Tile

BANDS_AT_ONCE = 4  # the most that OpenCV averages by area


def resample(tile: Tile, ratio: Fraction) -> Tile:
    """Reduce by averaging over areas, or enlarge linearly, from the valid pixels alone.

    A new pixel is valid if any valid pixel adds to it. The tile's edge is first repeated up to a multiple of the
    ratio's denominator, so the ratio is exact.
    """
    if tile.valid is None:
        return Tile(_resize(tile.pixels, ratio), None, tile.white, tile.is_rgb)
    valid = tile.valid[..., None]
    known = np.where(valid, tile.pixels, 0)
    pixels = _resize(known, ratio)
    present, absent = (_resize(mask.astype(np.float32), ratio)[..., 0] for mask in (valid, ~valid))
    # Only pixels on the mask's edge are averaged anew, so the others round as they do in a tile with no mask.
    partial = (present > 0) & (absent > 0)
    means = _resize(known.astype(np.float32), ratio)[partial] / present[partial, None]
    pixels[partial] = means if pixels.dtype == np.float32 else np.rint(means)
    return Tile(pixels, present > 0, tile.white, tile.is_rgb)


def _resize(pixels: Array, ratio: Fraction) -> Array:
    below, beside = (-length % ratio.denominator for length in pixels.shape[:2])
    rows, cols = int((pixels.shape[0] + below) * ratio), int((pixels.shape[1] + beside) * ratio)
    method = cv2.INTER_AREA if ratio < 1 else cv2.INTER_LINEAR
    groups = []
    for first in range(0, pixels.shape[2], BANDS_AT_ONCE):
        padded = cv2.copyMakeBorder(
            pixels[..., first : first + BANDS_AT_ONCE], 0, below, 0, beside, cv2.BORDER_REPLICATE
        )
        groups.append(cv2.resize(padded, (cols, rows), interpolation=method))
    return np.dstack(groups)
