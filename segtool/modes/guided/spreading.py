"""Smoothing that stops at edges and has a bounded reach, so that a tile can repeat it.

Each cell is averaged with the two at some distance above and below it, and then beside it. The distances halve from
pass to pass, and a neighbour counts by the product of the ties on the way to it.
"""

import numpy as np

from segtool.data.arrays import Float32, Int64
from segtool.numerics.compiler import kernel

LOOSEST = np.float32(1e-6)  # a weaker tie is cut, or products of ties would decay into denormals, which are slow


def colour_steps(colour: Float32, cover: Float32) -> Float32:
    """Return (2, rows, cols): the distance in colour from each cell to the one below it, and to the one on its right.

    It is infinite where either holds no data.
    """
    steps = np.full((2, *cover.shape), np.inf, np.float32)
    down, across = np.diff(colour, axis=1), np.diff(colour, axis=2)
    filled = cover > 0
    np.sqrt(np.einsum("prc,prc->rc", down, down), out=steps[0, :-1], where=filled[1:] & filled[:-1])
    np.sqrt(np.einsum("prc,prc->rc", across, across), out=steps[1, :, :-1], where=filled[:, 1:] & filled[:, :-1])
    return steps


def spread(planes: Float32, steps: Float32, firmness: float, passes: int) -> Float32:
    """Smooth (planes, rows, cols) over 2**passes − 1 cells each way. A tie is exp(−firmness × its step)."""
    count, rows, cols = planes.shape
    if steps.shape != (2, rows, cols):
        raise ValueError("the steps must be those of the planes' lattice")
    # As one line with margins, a plane is passed over in long, plain loops. No tie leads out of a row or a column.
    size, margin = rows * cols, 2 ** (passes - 1) * cols
    ties = np.zeros((passes, 2, size + 2 * margin), np.float32)
    ties[-1, :, margin:-margin] = np.exp(np.maximum(steps * np.float32(-firmness), -30)).reshape(2, size)
    distances = np.outer(2 ** np.arange(passes)[::-1], (cols, 1)).astype(np.int64)
    shares, lines = np.empty((passes, 2, size), np.float32), np.zeros((2, size + 2 * margin), np.float32)
    result = np.array(planes, np.float32, order="C")
    _spread(result.reshape(count, size), distances, ties, shares, lines)
    return result


@kernel("void(f4[:, ::1], i8[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1])")
def _spread(planes: Float32, distances: Int64, ties: Float32, shares: Float32, lines: Float32) -> None:
    size, margin, passes = planes.shape[1], distances[0, 0], len(distances)
    for turn in range(passes - 1, -1, -1):
        for axis in range(2):
            own = ties[turn, axis, margin:]
            if turn < passes - 1:
                near, far = ties[turn + 1, axis, margin:], ties[turn + 1, axis, margin + distances[turn + 1, axis] :]
                for cell in range(size):
                    own[cell] = near[cell] * far[cell]
            for cell in range(size):
                own[cell] = own[cell] if own[cell] > LOOSEST else np.float32(0)
            back, share = ties[turn, axis, margin - distances[turn, axis] :], shares[turn, axis]
            for cell in range(size):
                share[cell] = np.float32(1) / (np.float32(1) + own[cell] + back[cell])
    for index in range(len(planes)):
        plane, line = planes[index], lines[0, margin:]
        for cell in range(size):
            line[cell] = plane[cell]
        for turn in range(passes):
            for axis in range(2):
                distance, share, target = distances[turn, axis], shares[turn, axis], lines[1 - axis, margin:]
                own, back = ties[turn, axis, margin:], ties[turn, axis, margin - distance :]
                here, before, after = (
                    lines[axis, margin:],
                    lines[axis, margin - distance :],
                    lines[axis, margin + distance :],
                )
                for cell in range(size):
                    target[cell] = (here[cell] + back[cell] * before[cell] + own[cell] * after[cell]) * share[cell]
        for cell in range(size):
            plane[cell] = line[cell]
