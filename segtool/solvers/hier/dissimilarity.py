"""How much two sites' histograms differ: eq. 2."""

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.data.sites import SiteHistograms
from segtool.numerics.compiler import kernel

TINY = np.float32(1e-20)


def pair_dissimilarities(sites: SiteHistograms, pairs: Int32) -> Float32:
    """Return D_ij for each row (i, j) of `pairs`: the χ² of eq. 2, summed over the weighted channels.

    Histograms are normalised, where the paper has raw counts. A bin that is empty at both sites adds 0, not 0/0.
    """
    if pairs.size and (pairs.min() < 0 or pairs.max() >= len(sites)):  # the kernel checks no bounds
        raise ValueError(f"pairs must index the {len(sites)} sites")
    weighted = sites.flat * np.repeat(sites.channel_weights, sites.binning.bins)  # χ² scales with its histograms
    dissimilarities = np.empty(len(pairs), np.float32)
    _chi_square(weighted, pairs, dissimilarities)
    return dissimilarities


@kernel("void(f4[:, ::1], i4[:, ::1], f4[::1])")
def _chi_square(flat: Float32, pairs: Int32, dissimilarities: Float32) -> None:
    for pair in range(len(pairs)):
        i, j, total = pairs[pair, 0], pairs[pair, 1], np.float32(0)
        for u in range(flat.shape[1]):
            total += (flat[i, u] - flat[j, u]) ** 2 / (flat[i, u] + flat[j, u] + TINY)
        dissimilarities[pair] = total / 2  # (f_i - f_ij)² / f_ij = (f_i - f_j)² / 2(f_i + f_j)
