"""From the labels of cells to those of pixels, with borders on the edges of the colours."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, Int64, UInt8
from segtool.data.features import Channels
from segtool.numerics.compiler import kernel
from segtool.scene.cells import cell_colours

REACH = 2  # cells on each side that vote on a pixel
LIKENESS = 0.04  # colours that differ by less than this share of white count as alike


def trace_outlines(channels: Channels, cells: UInt8, pixels: UInt8, spacing: int) -> None:
    """Let the cells around each pixel near a border vote on its label, the more the liker their colour is to its own.

    `pixels` holds each pixel's cell's label, and is changed in place. Label 0 neither votes nor changes.
    """
    near_border = np.flatnonzero(cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    colours = np.stack(channels.colour), cell_colours(channels, spacing)
    _vote(near_border, cells, *colours, spacing, LIKENESS, np.zeros(256, np.float32), pixels)


@kernel("void(i8[::1], u1[:, ::1], f4[:, :, ::1], f4[:, :, ::1], i8, f4, f4[::1], u1[:, ::1])")
def _vote(
    near_border: Int64,
    cells: UInt8,
    colours: Float32,
    means: Float32,
    spacing: int,
    like: float,
    votes: Float32,
    pixels: UInt8,
) -> None:
    for cell in near_border:
        row, col = divmod(cell, cells.shape[1])
        top, bottom = max(row - REACH, 0), min(row + REACH + 1, cells.shape[0])
        left, right = max(col - REACH, 0), min(col + REACH + 1, cells.shape[1])
        for y in range(row * spacing, min((row + 1) * spacing, pixels.shape[0])):
            for x in range(col * spacing, min((col + 1) * spacing, pixels.shape[1])):
                if pixels[y, x] == 0:
                    continue
                for i in range(top, bottom):
                    for j in range(left, right):
                        distance = like * like
                        for plane in range(len(colours)):
                            distance += (colours[plane, y, x] - means[plane, i, j]) ** 2
                        votes[cells[i, j]] += 1 / (distance * distance)
                votes[0], most = 0, np.float32(0)
                for i in range(top, bottom):
                    for j in range(left, right):
                        if votes[cells[i, j]] > most:
                            most, pixels[y, x] = votes[cells[i, j]], cells[i, j]
                        votes[cells[i, j]] = 0
