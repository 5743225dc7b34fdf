"""Many bands reduced to a few: the principal components, once each band is divided by its noise."""

import numpy as np

from segtool.data.arrays import Float32
from segtool.data.light import BandMix
from segtool.features.levels import MARGIN, common_range

MANY_BANDS = 8  # more than these are reduced
MOST_SUMS = 6
LEAST_VARIANCE = 2  # of a component that is kept, where a band's noise has 1
LEAST_NOISE = 1e-3  # of a band's range, so that a smooth or empty band does not outweigh the rest


def fit_band_mix(probes: Float32, neighbours: Float32) -> BandMix:
    """Fit to (pixels, bands) shares of white, and to those of a pixel beside each.

    The sums share one scale, on which the first spans about 0 to 1, so that noise is as strong in each.
    """
    noise = np.maximum(np.std(probes - neighbours, axis=0, dtype=np.float64) / 2**0.5, LEAST_NOISE)
    centred = (probes - probes.mean(0)) / noise
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    count = np.clip(np.count_nonzero(variances > LEAST_VARIANCE), 1, MOST_SUMS)
    weights = axes[:, ::-1][:, :count] / noise[:, None]
    weights *= np.where(weights.sum(0) < 0, -1, 1)  # brighter bands give a brighter sum
    low, high = common_range(probes @ weights)
    span = (1 + 2 * MARGIN) * float((high - low).max()) or 1.0
    return BandMix((weights / span).astype(np.float32), (0.5 - (low + high) / 2 / span).astype(np.float32))


def mixed(shares: Float32, mix: BandMix) -> Float32:
    """Return the sums of (..., bands) shares of white."""
    sums = (shares.reshape(-1, shares.shape[-1]) @ mix.weights + mix.offsets).reshape(*shares.shape[:-1], -1)
    return np.asarray(np.clip(sums, 0, 1, out=sums), np.float32)
