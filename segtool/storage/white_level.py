"""Which sample values stand for black and for white. The type alone does not say: 12-bit data sits in 16-bit files."""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Array

# The usual depths, as (white, low bits that are always zero): 8, 12 and 16 bits, and the shorter ones shifted left.
# They are few, so that the dim and the bright images of one collection mostly get the same.
DEPTHS = ((255, 0), (255 << 4, 4), (4095, 0), (255 << 8, 8), (4095 << 4, 4), (65535, 0))
FLOAT_WHITES = (1, 255, 4095, 65535)
OVERSHOOT = 2  # reflectances and resampled pictures pass 1.0 here and there
UNDERSHOOT = 1 / 4  # and 0; data that falls below it by more than this share of its peak is signed
LEAST_SPAN = 1 / 256  # of white: less than one grey level of a display


@dataclass(frozen=True)
class Levels:
    """The sample values of black and white."""

    black: float
    white: float


def infer_levels(values: Array) -> Levels:
    """Return the usual levels that fit some valid samples, or their own range if none does."""
    if values.dtype == np.int8:
        return Levels(-128, 127)
    low, high = float(values.min()), float(values.max())
    if values.dtype.kind != "f" and low >= 0 and high <= DEPTHS[-1][0]:
        used_bits = int(np.bitwise_or.reduce(values, axis=None))
        return Levels(0, next(white for white, shift in DEPTHS if high <= white and used_bits % 2**shift == 0))
    peak = max(high, -low)
    white = next((white for white in FLOAT_WHITES if peak <= max(white, OVERSHOOT)), None)
    if low == high:
        return Levels(min(low, 0), white or peak)
    if white is None or high - low < LEAST_SPAN * white:
        return Levels(low, high)
    return Levels(-white if low < -UNDERSHOOT * high else 0, white)
