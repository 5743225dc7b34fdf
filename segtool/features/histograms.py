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
    counts = np.empty((len(channels.binned), channels.bins, rows, cols), np.float32)
    _count(channels.binned, spacing, np.zeros(cols * spacing, np.uint64), np.empty(cols, np.uint64), counts)
    pixels = counts[0].sum(0)
    counts *= 1 / np.maximum(pixels, 1)
    return Cells(counts, pixels / spacing**2, spacing)


@kernel("void(u1[:, :, ::1], i8, u8[::1], u8[::1], f4[:, :, :, ::1])")
def _count(binned: UInt8, spacing: int, columns: Array, cells: Array, counts: Float32) -> None:
    """The counts of several bins share one 64-bit word, so counting a pixel is a shift and an addition.

    Unlike the increment of a bin in memory, these are done for many pixels by one vector instruction.
    """
    channels, bins, rows, cols = counts.shape
    width = np.uint64(8 if spacing**2 < 256 else 16)  # bits for a count
    at_once, one = 64 // np.int64(width), np.uint64(1)
    for channel in range(channels):
        for row in range(rows):
            for first in range(0, bins, at_once):
                for x in range(len(columns)):
                    columns[x] = 0
                for y in range(row * spacing, min((row + 1) * spacing, binned.shape[1])):
                    line = binned[channel, y]
                    for x in range(len(line)):
                        shift = np.uint64(np.uint8(line[x] - first)) * width
                        columns[x] += one << shift if shift < 64 else np.uint64(0)
                for col in range(cols):
                    cells[col] = 0
                for within in range(spacing):
                    for col in range(cols):
                        cells[col] += columns[np.uint64(col * spacing + within)]
                for index in range(min(at_once, bins - first)):
                    found, shift = counts[channel, first + index, row], np.uint64(index) * width
                    for col in range(cols):
                        found[col] = np.int32((cells[col] >> shift) & ((one << width) - one))


def window_histograms(cells: Cells, windows: Sequence[int], stride: int = 1) -> Float32:
    """Return (rows, cols, channels, bins) histograms of a square window per channel, for each block of cells.

    A block is `stride` cells wide, and its window lies about its middle cell. A window's side is in pixels. A cell that
    it covers in part counts in part, and an empty window is uniform.
    """
    rows, cols = (np.minimum(np.arange(0, side, stride) + (stride - 1) // 2, side - 1) for side in cells.cover.shape)
    sums = np.empty((*cells.frequencies.shape[:2], len(rows), len(cols)), np.float32)
    for window in set(windows):
        chosen, taps = np.equal(windows, window), box_taps(window / cells.spacing)
        counts = (cells.frequencies if chosen.all() else cells.frequencies[chosen]) * cells.cover
        sums[chosen] = smooth(counts, taps).take(rows, 2).take(cols, 3)
    sums += np.float32(1e-12)
    return np.ascontiguousarray((sums / sums.sum(1, keepdims=True)).transpose(2, 3, 0, 1))
