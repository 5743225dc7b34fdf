"""From a lattice back to the finer one that it stands for."""

import cv2
import numpy as np

from segtool.data.arrays import Array


def repeat(cells: Array, times: int, shape: tuple[int, ...]) -> Array:
    """Enlarge each cell to a square, and cut the result to a shape."""
    wide = cv2.resize(cells, None, fx=times, fy=1, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(wide[:, : shape[1]].repeat(times, 0)[: shape[0]])  # whole rows are quicker to copy
