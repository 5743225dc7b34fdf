"""From the labels of cells to those of pixels, with borders on the edges of the colours."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, Int64, UInt8
from segtool.data.features import Channels
from segtool.modes.objects.cells import cell_colours
from segtool.numerics.compiler import callee, kernel

REACH = 2  # cells on each side that vote on a pixel
SIDE, LANES = 2 * REACH + 1, 32  # the voters are laid side by side, and padded to whole vector registers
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
    tents = REACH + 0.5 - np.abs(offsets)
    nearness = np.zeros((spacing, spacing, LANES), np.float32)
    nearness[..., : SIDE**2] = np.einsum("yi,xj->yxij", tents, tents).reshape(spacing, spacing, -1)
    looks, labels = np.zeros((len(means) + 1, LANES), np.float32), np.zeros((2, LANES), np.uint8)
    _vote(near_border, cells, np.stack(channels.colour), means, nearness, alike, looks, labels, traced)
    return traced


@kernel("void(i8[::1], u1[:,::1], f4[:,:,::1], f4[:,:,::1], f4[:,:,::1], f4, f4[:,::1], u1[:,::1], u1[:,::1])")
def _vote(
    near_border: Int64,
    cells: UInt8,
    colours: Float32,
    means: Float32,
    nearness: Float32,  # (spacing, spacing, LANES): the weight of each voter, for each place in the middle cell
    alike: float,
    looks: Float32,  # room for the voters' colours, and their votes
    labels: UInt8,  # room for their labels, and for the distinct ones
    pixels: UInt8,
) -> None:
    spacing, votes, voters, candidates = len(nearness), looks[-1], labels[0], labels[1]
    for cell in near_border:
        row, col = divmod(cell, cells.shape[1])
        count = _call_voters(cells, means, row, col, looks, voters, candidates)
        for y in range(row * spacing, min((row + 1) * spacing, pixels.shape[0])):
            for x in range(col * spacing, min((col + 1) * spacing, pixels.shape[1])):
                if pixels[y, x] == 0:
                    continue
                for lane in range(len(votes)):
                    votes[lane] = alike
                for plane in range(len(colours)):
                    own, others = colours[plane, y, x], looks[plane]
                    for lane in range(len(votes)):
                        votes[lane] += (own - others[lane]) ** 2
                weights, most = nearness[y - row * spacing, x - col * spacing], np.float32(0)
                for lane in range(len(votes)):
                    votes[lane] = weights[lane] / votes[lane] ** 2
                for label in candidates[:count]:
                    total = np.float32(0)
                    for lane in range(LANES):
                        total += votes[lane] if voters[lane] == label else np.float32(0)
                    if total > most:
                        most, pixels[y, x] = total, label


@callee
def _call_voters(
    cells: UInt8, means: Float32, row: int, col: int, looks: Float32, voters: UInt8, candidates: UInt8
) -> int:
    """Copy the cells around one into the lanes, and return how many labels other than 0 they have."""
    count = 0
    for lane in range(SIDE**2):
        i, j = row + lane // SIDE - REACH, col + lane % SIDE - REACH
        inside = 0 <= i < cells.shape[0] and 0 <= j < cells.shape[1]
        label = voters[lane] = cells[np.uint64(i), np.uint64(j)] if inside else 0
        if label:
            for plane in range(len(means)):
                looks[plane, lane] = means[plane, np.uint64(i), np.uint64(j)]
            candidates[count], place = label, 0
            while candidates[place] != label:
                place += 1
            count += place == count
    return count
