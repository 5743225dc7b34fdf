"""From the labels of cells to those of pixels, with borders on the edges of the colours."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, Int64, UInt8
from segtool.data.features import Channels
from segtool.numerics.compiler import kernel
from segtool.scene.cells import cell_colours

REACH = 2  # cells on each side that vote on a pixel
LIKENESS = 0.4  # colours count as alike within this share of the image's spread
LEAST_SPREAD = 1e-6  # keeps the votes finite


def trace_outlines(channels: Channels, cells: UInt8, pixels: UInt8, spacing: int) -> UInt8:
    """Return `pixels`, the cells' labels enlarged, after the cells around each pixel near a border have voted on it.

    A vote falls with distance, and with the fourth power of the difference in colour. So a border follows an edge where
    there is one, and elsewhere only loses its steps. Label 0 neither votes nor changes.
    """
    near_border = np.flatnonzero(cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    means, traced = cell_colours(channels, spacing), pixels.copy()
    spread = np.linalg.norm([cv2.meanStdDev(plane, mask=cells)[1] for plane in means])
    alike = (LIKENESS * max(float(spread), LEAST_SPREAD)) ** 2
    offsets = (np.arange(spacing)[:, None] + 0.5) / spacing - 0.5 - np.arange(-REACH, REACH + 1)
    tents = (REACH + 0.5 - np.abs(offsets)).astype(np.float32)
    _vote(near_border, cells, np.stack(channels.colour), means, tents, alike, np.zeros(256, np.float32), traced)
    return traced


@kernel("void(i8[::1], u1[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1], f4, f4[::1], u1[:, ::1])")
def _vote(
    near_border: Int64,
    cells: UInt8,
    colours: Float32,
    means: Float32,
    tents: Float32,  # (spacing, 2 * REACH + 1): the weight of each cell around, for each place in the middle one
    alike: float,
    votes: Float32,
    pixels: UInt8,
) -> None:
    spacing = len(tents)
    for cell in near_border:
        row, col = divmod(cell, cells.shape[1])
        top, bottom = max(row - REACH, 0), min(row + REACH + 1, cells.shape[0])
        left, right = max(col - REACH, 0), min(col + REACH + 1, cells.shape[1])
        for y in range(row * spacing, min((row + 1) * spacing, pixels.shape[0])):
            for x in range(col * spacing, min((col + 1) * spacing, pixels.shape[1])):
                if pixels[y, x] == 0:
                    continue
                down, across = tents[y - row * spacing], tents[x - col * spacing]
                for i in range(top, bottom):
                    for j in range(left, right):
                        distance = alike
                        for plane in range(len(colours)):
                            distance += (colours[plane, y, x] - means[plane, i, j]) ** 2
                        votes[cells[i, j]] += down[i - row + REACH] * across[j - col + REACH] / distance**2
                votes[0], most = 0, np.float32(0)
                for i in range(top, bottom):
                    for j in range(left, right):
                        if votes[cells[i, j]] > most:
                            most, pixels[y, x] = votes[cells[i, j]], cells[i, j]
                        votes[cells[i, j]] = 0
