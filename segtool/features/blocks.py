"""The statistics of small square blocks of one standardised plane, in a single pass."""

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.frozen import frozen
from segtool.numerics.compiler import callee, kernel

BLOCK = 8  # pixels
HALF = BLOCK // 2
BINS = 8  # of a block's histogram, each half a standard deviation wide
REACH = np.float32(12)  # standard deviations; a value beyond, such as a hot pixel's, is taken as this


@frozen
class Blocks:
    """Steps are taken from every other row, and the last column is repeated for those that leave the plane."""

    quarters: Float32  # (2 × rows, 2 × cols): the mean of each quarter of a block
    steps: Float32  # (4, rows, cols): the mean absolute step across, down, and along the falling and rising diagonals
    histograms: Float32  # (BINS, rows, cols), each of which sums to 1


def measure_blocks(plane: Float32) -> Blocks:
    """Measure a plane whose sides are multiples of BLOCK."""
    if plane.shape[0] % BLOCK or plane.shape[1] % BLOCK:  # the kernel checks no bounds
        raise ValueError(f"the plane's sides must be multiples of {BLOCK}")
    rows, cols = (side // BLOCK for side in plane.shape)
    quarters, counts = np.empty((2 * rows, 2 * cols), np.float32), np.zeros((BINS, rows, cols), np.int32)
    steps, lines = np.zeros((4, rows, cols), np.float32), np.zeros((7, plane.shape[1] + 1), np.float32)
    _measure(plane, lines, np.empty((2, plane.shape[1]), np.int32), quarters, steps, counts)
    return Blocks(quarters, steps, np.divide(counts, BLOCK**2, dtype=np.float32))


@kernel("void(f4[:, ::1], f4[:, ::1], i4[:, ::1], f4[:, ::1], f4[:, :, ::1], i4[:, :, ::1])")
def _measure(plane: Float32, lines: Float32, bins: Int32, quarters: Float32, steps: Float32, counts: Int32) -> None:
    """`lines` holds the columns' sums of the four steps and of the values, and then the pair of rows at hand."""
    width, upper, lower = plane.shape[1], lines[5], lines[6]
    for top in range(0, len(plane), 2):
        for which in range(2):
            line, given, binned = lines[5 + which], plane[top + which], bins[which]
            for col in range(width):
                line[col] = value = min(max(given[col], -REACH), REACH)
                binned[col] = min(max(np.int32(np.float32(2) * value + np.float32(BINS / 2)), 0), BINS - 1)
            line[width] = line[width - 1]
            for within in range(BLOCK):  # neighbours often share a bin, and counting them in turn would stall
                for block in range(width // BLOCK):
                    counts[np.uint32(binned[block * BLOCK + within]), top // BLOCK, block] += 1
        _add_steps(lines[0], upper, upper[1:])
        _add_steps(lines[1], upper, lower)
        _add_steps(lines[2], upper, lower[1:])
        _add_steps(lines[3], upper[1:], lower)
        for col in range(width):
            lines[4, col] += upper[col] + lower[col]
        if (top + 2) % HALF == 0:
            _collect(lines[4], quarters[top // HALF], HALF, HALF * HALF)
        if (top + 2) % BLOCK == 0:
            for way in range(4):
                _collect(lines[way], steps[way, top // BLOCK], BLOCK, BLOCK * HALF)


@callee
def _add_steps(sums: Float32, one: Float32, other: Float32) -> None:
    for col in range(len(sums) - 1):
        sums[col] += abs(one[col] - other[col])


@callee
def _collect(sums: Float32, means: Float32, width: int, count: int) -> None:
    """Turn the sums of each `width` columns into one mean, and clear them."""
    for place in range(len(means)):
        total = np.float32(0)
        for col in range(place * width, (place + 1) * width):
            total += sums[np.uint64(col)]
        means[place] = total / np.float32(count)
    for col in range(len(sums)):
        sums[col] = 0
