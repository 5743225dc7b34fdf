"""The watershed basins of the edge strength: a thousand or so small regions that cross no edge.

OpenCV's watershed floods a colour image from given markers; it cannot take a relief.
"""

import cv2
import numpy as np

from segtool.data.arrays import Bool, Float32, Int32
from segtool.numerics.compiler import kernel

SMOOTHING = 0.7  # σ in cells; less gives more basins and no better regions
LEVELS = 256  # steps per unit of strength, so that the rounding noise of a flat area makes no basins


def find_basins(edges: Float32, valid: Bool) -> Int32:
    """Number each valid cell, from 0, by the minimum to which its steepest descent leads. Others get -1."""
    relief = np.rint(cv2.GaussianBlur(edges, (5, 5), SMOOTHING, borderType=cv2.BORDER_REPLICATE) * LEVELS)
    relief[~valid] = np.inf
    walled = np.pad(relief, 1, constant_values=np.inf)
    downhill, basins = np.empty((2, walled.size), np.int32)
    _descend(walled.ravel(), walled.shape[1], downhill, basins)
    return basins.reshape(walled.shape)[1:-1, 1:-1].copy()


@kernel("void(f4[::1], i8, i4[::1], i4[::1])")
def _descend(relief: Float32, cols: int, downhill: Int32, basins: Int32) -> None:
    """Of equally low cells the first in reading order is taken, so a plateau drains too."""
    count = 0
    for cell in range(len(relief)):
        downhill[cell], basins[cell] = cell, -1
        if relief[cell] < np.inf:
            lowest, height = cell - cols, relief[cell - cols]
            for other in (cell - 1, cell, cell + 1, cell + cols):
                lowest = other if relief[other] < height else lowest
                height = min(height, relief[other])
            downhill[cell] = lowest
            if lowest == cell:
                basins[cell] = count
                count += 1
    for cell in range(len(relief)):
        end = cell
        while basins[end] < 0 and downhill[end] != end:
            end = downhill[end]
        basins[cell] = basins[end]
