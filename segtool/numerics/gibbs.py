"""Gibbs weights: the soft assignments that minimise a free energy."""

import numpy as np

from segtool.data.arrays import Float32
from segtool.numerics.compiler import callee, kernel

# Smaller exponents are raised to this, or the weights would decay into denormals, which are slow.
LEAST_EXPONENT = np.float32(-30)
STRETCH = 512  # sites at a time, so that their scores stay in the nearest cache
HALVINGS, TERMS = 5, 9  # of the exponent, and of its Taylor series: a weight is right to a few parts in a million


def gibbs_weights(scores: Float32) -> Float32:
    """Turn (classes, ...) scores, in place, into weights ∝ exp(score). Return each site's log Σ exp(score)."""
    if not scores.flags.c_contiguous:
        raise ValueError("scores must be in C order")
    flat = scores.reshape(len(scores), -1)
    peaks, totals = np.empty((2, flat.shape[1]), np.float32)
    _exponentiate(flat, peaks, totals)
    return (peaks + np.log(totals)).reshape(scores.shape[1:])


@kernel("void(f4[:, ::1], f4[::1], f4[::1])")
def _exponentiate(scores: Float32, all_peaks: Float32, all_totals: Float32) -> None:
    for first in range(0, len(all_peaks), STRETCH):
        peaks, totals = all_peaks[first : first + STRETCH], all_totals[first : first + STRETCH]
        for site in range(len(peaks)):
            peaks[site], totals[site] = -np.inf, 0
        for index in range(len(scores)):
            row = scores[index, first:]
            for site in range(len(peaks)):
                peaks[site] = row[site] if row[site] > peaks[site] else peaks[site]
        for index in range(len(scores)):
            row = scores[index, first:]
            for site in range(len(peaks)):
                row[site] = _exp(row[site] - peaks[site])
                totals[site] += row[site]
        for index in range(len(scores)):
            row = scores[index, first:]
            for site in range(len(peaks)):
                row[site] /= totals[site]


@callee
def _exp(exponent: np.float32) -> np.float32:
    """Unlike numba's own, this one runs in vector instructions."""
    small = (exponent if exponent > LEAST_EXPONENT else LEAST_EXPONENT) * np.float32(0.5**HALVINGS)
    result = np.float32(1)
    for term in range(TERMS, 0, -1):
        result = np.float32(1) + result * (small * np.float32(1 / term))
    for _ in range(HALVINGS):
        result *= result
    return result
