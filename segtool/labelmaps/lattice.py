"""Label maps on a lattice of cells: uint8, from 1, with 0 for no data."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.numerics.compiler import kernel

NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


def memberships(labels: UInt8, count: int) -> Float32:
    """Return (count, rows, cols) indicators of the classes."""
    return np.equal.outer(np.arange(1, count + 1, dtype=np.uint8), labels).astype(np.float32)


def best_classes(scores: Float32, valid: Bool) -> UInt8:
    """Return the class with the highest of each valid cell's (classes, rows, cols) scores."""
    labels = np.empty(scores.shape[1:], np.uint8)
    _argmax(scores.reshape(len(scores), -1), np.empty(labels.size, np.float32), labels.reshape(-1))
    return labels * valid


@kernel("void(f4[:, ::1], f4[::1], u1[::1])")
def _argmax(scores: Float32, peaks: Float32, labels: UInt8) -> None:
    for cell in range(len(peaks)):
        peaks[cell], labels[cell] = scores[0, cell], 1
    for index in range(1, len(scores)):
        row, label = scores[index], np.uint8(index + 1)
        for cell in range(len(peaks)):
            higher, peak, held = row[cell] > peaks[cell], peaks[cell], labels[cell]
            peaks[cell], labels[cell] = row[cell] if higher else peak, np.uint8(label if higher else held)


def interior(labels: UInt8) -> Bool:
    """Mark the cells whose neighbours, if they hold data, are all of their own class."""
    lowest = cv2.erode(labels - np.uint8(1), NEIGHBOURHOOD) + np.uint8(1)  # no data wraps round to the top
    return (labels > 0) & (lowest == cv2.dilate(labels, NEIGHBOURHOOD))


def present(labels: UInt8, count: int) -> Bool:
    """Say which of the classes 1..count have a cell."""
    return cv2.calcHist([labels], [0], None, [256], [0, 256]).ravel()[1 : count + 1] > 0


def renumber(labels: UInt8) -> UInt8:
    """Close the gaps that empty classes leave."""
    return np.r_[0, np.cumsum(present(labels, int(labels.max())))].astype(np.uint8)[labels]


def restore(labels: UInt8, before: UInt8, needed: Sequence[int]) -> UInt8:
    """Give each needed class that has vanished the cells that it had before."""
    count = int(before.max())
    wanted = np.bincount(np.array(needed, np.intp), minlength=count + 1)[1 : count + 1].astype(bool)
    wanted &= present(before, count)
    while (lost := wanted & ~present(labels, count)).any():  # a restored class may cover another
        labels = np.where(np.r_[False, lost][before], before, labels)
    return labels
