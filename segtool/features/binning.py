"""Cutting each channel's values into bins."""

from collections.abc import Iterable

import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.sites import Binning
from segtool.features.probe import full_size
from segtool.numerics.compiler import kernel

OUTLIERS = 0.005  # the share of values at either end that does not stretch the bins


def fit_binning(values: Float32, least_ranges: Float32, circular: Bool, bins: int) -> Binning:
    """Put the edges for (channels, probes) values halfway between those of equal width and of equal count.

    A channel's bins span at least its least range, so that rounding noise is not taken for structure. A constant
    channel lies in the middle of a bin, for the same reason.
    """
    ordered, shares = np.sort(values, axis=1), np.arange(1, bins) / bins
    ranks = (np.r_[OUTLIERS, 1 - OUTLIERS, shares] * values.shape[1]).astype(np.intp)
    low, high, by_count = np.split(ordered[:, ranks], [1, 2], axis=1)
    added = np.maximum(least_ranges[:, None] - (high - low), 0)
    by_width = low + (high - low) * shares + added * (shares - (bins // 2 + 0.5) / bins)
    return Binning(np.where(circular[:, None], shares, (by_width + by_count) / 2).astype(np.float32), circular)


def bin_planes(planes: Iterable[Float32], binning: Binning, shape: tuple[int, int], valid: Bool | None) -> UInt8:
    """Return (channels, rows, cols) bins at full size, with `binning.bins` where a pixel is not valid."""
    binned = np.empty((len(binning.edges), *shape), np.uint8)
    for plane, edges, target in zip(planes, binning.edges, binned, strict=True):
        bins = np.empty(plane.shape, np.uint8)
        _count_edges_below(plane, edges.copy(), bins)
        target[:] = full_size(bins, shape)
    if valid is not None:
        np.maximum(binned, ~valid * np.uint8(binning.bins), out=binned)
    return binned


@kernel("void(f4[:, ::1], f4[::1], u1[:, ::1])")
def _count_edges_below(plane: Float32, edges: Float32, bins: UInt8) -> None:
    for row in range(plane.shape[0]):
        values, counts = plane[row], bins[row]
        for col in range(len(values)):
            counts[col] = 0
        for edge in edges:
            for col in range(len(values)):
                counts[col] += np.uint8(values[col] > edge)
