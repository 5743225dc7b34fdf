"""The levels that models of format 1 expect. They hold none of their own, and inferred them anew for each image."""

import numpy as np

from segtool.data.arrays import Array

# The usual depths, as (white, low bits that are always zero): 8, 12 and 16 bits, and the shorter ones shifted left.
DEPTHS = ((255, 0), (255 << 4, 4), (4095, 0), (255 << 8, 8), (4095 << 4, 4), (65535, 0))
FLOAT_WHITES = (1, 255, 4095, 65535)
OVERSHOOT = 2  # reflectances and resampled pictures pass 1.0 here and there
UNDERSHOOT = 1 / 4  # and 0; data that falls below it by more than this share of its peak is signed
LEAST_SPAN = 1 / 256  # of white: less than one grey level of a display


def format1_levels(values: Array) -> tuple[float, float]:
    """Return the usual black and white that fit some valid samples, or their own range if none does."""
    low, high = float(values.min()), float(values.max())
    if values.dtype == np.uint16:
        used_bits = int(np.bitwise_or.reduce(values, axis=None))
        return 0, next(white for white, shift in DEPTHS if high <= white and used_bits % 2**shift == 0)
    peak = max(high, -low)
    white = next((white for white in FLOAT_WHITES if peak <= max(white, OVERSHOOT)), None)
    if low == high:
        return min(low, 0), white or peak
    if white is None or high - low < LEAST_SPAN * white:
        return low, high
    return -white if low < -UNDERSHOOT * high else 0, white
