"""Gibbs weights: the soft assignments that minimise a free energy."""

import numpy as np

from segtool.data.arrays import Float32
from segtool.numerics.compiler import kernel

# Smaller exponents are raised to this, or the weights would decay into denormals, which are slow.
LEAST_EXPONENT = np.float32(-30)


def gibbs_weights(scores: Float32) -> Float32:
    """Turn (classes, ...) scores, in place, into weights ∝ exp(score). Return each site's log Σ exp(score)."""
    if not scores.flags.c_contiguous:
        raise ValueError("scores must be in C order")
    flat = scores.reshape(len(scores), -1)
    peaks, totals = np.empty((2, flat.shape[1]), np.float32)
    _subtract_peaks(flat, peaks)
    np.exp(flat, out=flat)  # NumPy's exp uses vector instructions and numba's does not
    _normalise(flat, totals)
    return (peaks + np.log(totals)).reshape(scores.shape[1:])


@kernel("void(f4[:, ::1], f4[::1])")
def _subtract_peaks(scores: Float32, peaks: Float32) -> None:
    for site in range(len(peaks)):
        peaks[site] = scores[0, site]
    for row in scores:
        for site in range(len(peaks)):
            peaks[site] = max(peaks[site], row[site])
    for row in scores:
        for site in range(len(peaks)):
            row[site] = max(row[site] - peaks[site], LEAST_EXPONENT)


@kernel("void(f4[:, ::1], f4[::1])")
def _normalise(weights: Float32, totals: Float32) -> None:
    for site in range(len(totals)):
        totals[site] = 0
    for row in weights:
        for site in range(len(totals)):
            totals[site] += row[site]
    for row in weights:
        for site in range(len(totals)):
            row[site] /= totals[site]
