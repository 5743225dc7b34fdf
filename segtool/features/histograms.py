"""Marginal histograms: in cells, and in the windows of sites (Hofmann et al. eq. 1, normalised)."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array, Float32, UInt8
from segtool.data.features import Cells, Channels
from segtool.numerics.compiler import kernel
from segtool.numerics.smoothing import box_taps, smooth


def count_cells(channels: Channels, spacing: int) -> Cells:
    """Count each channel's bins in each cell. The last cells of a row or column may be partly outside the tile."""
    rows, cols = (-(-side // spacing) for side in channels.shape)
    counts = np.zeros((len(channels.binned), channels.bins, rows, cols), np.float32)
    _count(channels.binned, spacing, np.empty(cols * (channels.bins + 1), np.uint16), counts)
    pixels = counts[0].sum(0)
    counts *= 1 / np.maximum(pixels, 1)
    return Cells(counts, pixels / spacing**2, spacing)


@kernel("void(u1[:, :, ::1], i8, u2[::1], f4[:, :, :, ::1])")
def _count(binned: UInt8, spacing: int, tally: Array, counts: Float32) -> None:
    channels, bins, rows, cols = counts.shape
    for channel in range(channels):
        for row in range(rows):
            for slot in range(len(tally)):
                tally[slot] = 0
            for y in range(row * spacing, min((row + 1) * spacing, binned.shape[1])):
                for first in range(spacing):  # neighbours often share a bin, and counting them in turn would stall
                    cell = np.uint64(0)
                    for x in range(first, binned.shape[2], spacing):
                        tally[cell + binned[channel, y, np.uint64(x)]] += 1
                        cell += np.uint64(bins + 1)
            for index in range(bins):
                for col in range(cols):
                    counts[channel, index, row, col] = tally[col * (bins + 1) + index]


def window_histograms(cells: Cells, windows: Sequence[int], stride: int = 1) -> Float32:
    """Return (rows, cols, channels, bins) histograms of a square window per channel, about every `stride`-th cell.

    A window's side is in pixels. A cell that it covers in part counts in part, and an empty window is uniform.
    """
    counts = cells.frequencies * cells.cover
    sums = np.empty((*counts.shape[:2], *cells.cover[::stride, ::stride].shape), np.float32)
    for window in set(windows):
        chosen = np.equal(windows, window)
        sums[chosen] = smooth(counts[chosen], box_taps(window / cells.spacing))[..., ::stride, ::stride]
    sums += np.float32(1e-12)
    return np.ascontiguousarray((sums / sums.sum(1, keepdims=True)).transpose(2, 3, 0, 1))
