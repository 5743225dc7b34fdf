"""Borders placed to the pixel.

A discriminant is linear in the histogram, so it scores one pixel by a look-up per channel. Near the borders these
scores are gathered on a fine lattice and smoothed by the prior, and each pixel takes the best class at its own place.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32, UInt8
from segtool.data.features import Channels
from segtool.data.model import Discriminant
from segtool.labelmaps.discriminant import Moments, fit_discriminant
from segtool.labelmaps.lattice import best_classes, present
from segtool.labelmaps.prior import Potts, mean_field
from segtool.numerics.compiler import callee, kernel

SHRINKAGE = 0.02
SPILLING_WAVELENGTH = 5.0  # pixels; at this wavelength the shrinkage equals the mean variance
FINE = 4  # pixels per cell of the fine lattice
BLOCK = 2  # the side of the blocks of pixels whose evidence is capped
BAND = 4  # fine cells by which a border may move
FINE_PRIOR = Potts(strength=7, reach=1.75, sweeps=6)
CAP = np.float32(18)  # on a block's evidence against a class; it is far noisier than a cell's
TRUST = np.float32(0.25)
OUT_OF_REACH = np.float32(-50)  # evidence that no prior overcomes


def border_discriminant(moments: Moments, wavelengths: Sequence[float]) -> Discriminant:
    """Fit classes to their cells' histograms. A channel of long wavelength spills over borders, so it counts little."""
    bins = len(moments.centre) // len(wavelengths)
    shrinkage = SHRINKAGE + (np.repeat(wavelengths, bins) / SPILLING_WAVELENGTH) ** 3
    return fit_discriminant(moments, shrinkage, bins)


def place_borders(channels: Channels, discriminant: Discriminant, blocky: UInt8, owners: UInt8, areas: UInt8) -> UInt8:
    """Return the class of each pixel, starting from the `blocky` labels of its cells.

    A pixel gets a class c whose `owners[c]` is its value in `areas`, so the result is nested in those. Area 0 gets 0.
    """
    filled = cv2.dilate(blocky, np.ones((FINE, FINE), np.uint8), anchor=(0, 0))
    cells = np.ascontiguousarray(filled[::FINE, ::FINE], np.uint8)
    ids = np.r_[0, 1 + np.flatnonzero(present(cells, len(discriminant.offsets)))].astype(np.uint8)
    cells = np.searchsorted(ids, np.arange(256)).astype(np.uint8)[cells]  # a tile may hold few of the classes
    table = np.pad(discriminant.table[ids[1:] - 1], ((0, 0), (0, 0), (0, 1)))  # a pixel that is not valid scores 0
    table[:, 0, :-1] += discriminant.offsets[ids[1:] - 1, None]
    fields = mean_field(_evidence(channels, table, cells), cells, FINE_PRIOR)
    labels = np.empty_like(areas)
    _interpolate(fields, best_classes(fields, np.ones(cells.shape, np.bool_)), ids, owners[ids], areas, labels)
    return labels


def _evidence(channels: Channels, table: Float32, cells: UInt8) -> Float32:
    """Return each class's mean capped score in each fine cell, against the best of the classes within the band."""
    band = np.ones((2 * BAND + 1, 2 * BAND + 1), np.uint8)
    near: Array = np.stack([cv2.dilate((cells == label).view(np.uint8), band) for label in range(1, len(table) + 1)])
    evidence = np.where(near, np.float32(0), OUT_OF_REACH)
    rivals = np.empty(len(table), np.uint8)
    _weigh_blocks(channels.binned, table, near, near.sum(0, np.uint8), rivals, np.empty(256, np.float32), evidence)
    return evidence


@kernel("void(u1[:, :, ::1], f4[:, :, ::1], u1[:, :, ::1], u1[:, ::1], u1[::1], f4[::1], f4[:, :, ::1])")
def _weigh_blocks(
    binned: UInt8, table: Float32, near: UInt8, counts: UInt8, rivals: UInt8, scores: Float32, evidence: Float32
) -> None:
    rows, cols = binned.shape[1:]
    for row in range(counts.shape[0]):
        for col in range(counts.shape[1]):
            if counts[row, col] < 2:
                continue
            count = 0
            for label in range(len(near)):
                if near[label, row, col]:
                    rivals[count] = label
                    count += 1
            for block in range((FINE // BLOCK) ** 2):  # beyond the tile, its last pixels are taken again
                top, left = row * FINE + block // (FINE // BLOCK) * BLOCK, col * FINE + block % (FINE // BLOCK) * BLOCK
                y0, y1 = np.uint64(min(top, rows - 1)), np.uint64(min(top + 1, rows - 1))
                x0, x1 = np.uint64(min(left, cols - 1)), np.uint64(min(left + 1, cols - 1))
                best = np.float32(-np.inf)
                for rival in range(count):
                    own, score = table[rivals[rival]], np.float32(0)
                    for c in range(len(binned)):
                        upper = own[c, binned[c, y0, x0]] + own[c, binned[c, y0, x1]]
                        score += upper + own[c, binned[c, y1, x0]] + own[c, binned[c, y1, x1]]
                    scores[rival] = score / np.float32(BLOCK**2)
                    best = max(best, scores[rival])
                for rival in range(count):
                    evidence[rivals[rival], row, col] += max(scores[rival] - best, -CAP) * TRUST / (FINE // BLOCK) ** 2


@kernel("void(f4[:, :, ::1], u1[:, ::1], u1[::1], u1[::1], u1[:, ::1], u1[:, ::1])")
def _interpolate(fields: Float32, best: UInt8, ids: UInt8, owners: UInt8, areas: UInt8, labels: UInt8) -> None:
    """Go through the squares between the centres of four cells. Where one class wins at all four, it wins within."""
    for row in range(-1, best.shape[0]):
        r0, r1, top = max(row, 0), min(row + 1, best.shape[0] - 1), row * FINE + FINE // 2
        for col in range(-1, best.shape[1]):
            c0, c1, left = max(col, 0), min(col + 1, best.shape[1] - 1), col * FINE + FINE // 2
            winner = best[r0, c0]
            plain = winner == best[r0, c1] and winner == best[r1, c0] and winner == best[r1, c1]
            for y in range(max(top, 0), min(top + FINE, labels.shape[0])):
                for x in range(max(left, 0), min(left + FINE, labels.shape[1])):
                    if plain and owners[winner] == areas[y, x]:
                        labels[y, x] = ids[winner]
                    else:
                        down, right = np.float32((y - top + 0.5) / FINE), np.float32((x - left + 0.5) / FINE)
                        labels[y, x] = ids[_best_between(fields, owners, areas[y, x], r0, r1, c0, c1, down, right)]


@callee
def _best_between(
    fields: Float32, owners: UInt8, area: int, r0: int, r1: int, c0: int, c1: int, down: np.float32, right: np.float32
) -> int:
    winner, most = 0, np.float32(-np.inf)
    for index in range(len(fields)):
        if owners[index + 1] == area:
            upper = fields[index, r0, c0] + right * (fields[index, r0, c1] - fields[index, r0, c0])
            lower = fields[index, r1, c0] + right * (fields[index, r1, c1] - fields[index, r1, c0])
            if upper + down * (lower - upper) > most:
                winner, most = index + 1, upper + down * (lower - upper)
    return winner
