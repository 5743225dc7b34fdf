"""What is measured of regions: their histograms, and the borders between them."""

import numpy as np

from segtool.data.arrays import Float32, Int32, UInt8
from segtool.frozen import frozen
from segtool.modes.objects.cells import Sketch
from segtool.numerics.compiler import kernel

SLOTS_PER_REGION = 8  # connected regions in a plane have fewer than three borders each, so the table stays sparse


@frozen
class Borders:
    """The pairs of regions that touch, each once."""

    pairs: Int32  # (borders, 2)
    lengths: Float32  # (borders,), in cell sides
    strengths: Float32  # (borders,): the edge strength, summed along the border


def count_bins(sketch: Sketch, regions: Int32) -> Float32:
    """Return (regions, channels, bins): how many cells of each region lie in each bin. Region -1 is left out."""
    counts = np.zeros((regions.max() + 1, len(sketch.binned), sketch.bins), np.float32)
    _count_bins(sketch.binned.reshape(len(sketch.binned), -1), regions.ravel(), counts)
    return counts


@kernel("void(u1[:, ::1], i4[::1], f4[:, :, ::1])")
def _count_bins(binned: UInt8, regions: Int32, counts: Float32) -> None:
    for cell in range(len(regions)):
        if regions[cell] >= 0:
            histograms = counts[regions[cell]]
            for channel in range(len(binned)):
                histograms[channel, binned[channel, cell]] += 1


def measure_borders(regions: Int32, edges: Float32) -> Borders:
    """Return the borders of connected regions. Between two cells, the stronger one's edge counts."""
    slots = SLOTS_PER_REGION * (int(regions.max()) + 2)
    pairs, sums = np.full((slots, 2), -1, np.int32), np.zeros((2, slots), np.float32)
    _tally_borders(regions, edges, pairs, sums)
    used = np.flatnonzero(sums[0])
    return Borders(pairs[used], sums[0, used], sums[1, used])


@kernel("void(i4[:, ::1], f4[:, ::1], i4[:, ::1], f4[:, ::1])")
def _tally_borders(regions: Int32, edges: Float32, pairs: Int32, sums: Float32) -> None:
    """`pairs` is a hash table, in which a pair is sought from its later region's slots onwards."""
    rows, cols = regions.shape
    for row in range(rows):
        for col in range(cols):
            for y, x in ((row, min(col + 1, cols - 1)), (min(row + 1, rows - 1), col)):
                low, high = min(regions[row, col], regions[y, x]), max(regions[row, col], regions[y, x])
                if 0 <= low < high:
                    slot = SLOTS_PER_REGION * high + low % SLOTS_PER_REGION
                    while pairs[slot, 0] >= 0 and (pairs[slot, 0] != low or pairs[slot, 1] != high):
                        slot = slot + 1 if slot + 1 < len(pairs) else 0
                    pairs[slot, 0], pairs[slot, 1] = low, high
                    sums[0, slot] += 1
                    sums[1, slot] += max(edges[row, col], edges[y, x])
