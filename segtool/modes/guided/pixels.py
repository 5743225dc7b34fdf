"""From the scores of cells to the classes of pixels."""

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.labelmaps.lattice import best_classes
from segtool.numerics.compiler import callee, kernel
from segtool.numerics.repeating import repeat

SIDE = 4  # pixels per cell


def label_pixels(scores: Float32, cover: Float32, cell_colours: Float32, pixel_colours: Float32) -> UInt8:
    """Return each pixel's class, from 1, by the (classes, rows, cols) scores of the four cells around it.

    A cell weighs as in linear interpolation, times its cover, over (1 + d²)², with d its distance in colour.
    """
    shape = (SIDE * cover.shape[0], SIDE * cover.shape[1])
    if not scores.shape[1:] == cell_colours.shape[1:] == cover.shape or pixel_colours.shape != (
        len(cell_colours),
        *shape,
    ):
        raise ValueError("the cells must cover the pixels")
    best = best_classes(scores, np.ones(cover.shape, np.bool_))
    labels = np.ascontiguousarray(repeat(best, SIDE, shape))
    weights, totals = np.empty((4, SIDE**2), np.float32), np.empty((3, SIDE**2), np.float32)
    _label_borders(scores, best, cover, cell_colours, pixel_colours, weights, totals, labels)
    return labels


@kernel("void(f4[:, :, ::1], u1[:, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[:, ::1], f4[:, ::1], u1[:, ::1])")
def _label_borders(
    scores: Float32,
    best: UInt8,
    cover: Float32,
    cells: Float32,
    pixels: Float32,
    weights: Float32,
    totals: Float32,
    labels: UInt8,
) -> None:
    """Go through the squares between the centres of four cells. Where one class wins at all four, it wins within."""
    own, top, winners = totals[0], totals[1], totals[2]
    for row in range(best.shape[0] - 1):
        for col in range(best.shape[1] - 1):
            first = best[row, col]
            if first == best[row, col + 1] and first == best[row + 1, col] and first == best[row + 1, col + 1]:
                continue
            y, x = row * SIDE + SIDE // 2, col * SIDE + SIDE // 2
            for at in range(SIDE**2):
                top[at] = -np.inf
                for corner in range(4):
                    weights[corner, at] = 1
            for plane in range(len(pixels)):
                for at in range(SIDE**2):
                    own[at] = pixels[plane, np.uint64(y + at // SIDE), np.uint64(x + at % SIDE)]
                for corner in range(4):
                    colour = cells[plane, row + corner // 2, col + corner % 2]
                    for at in range(SIDE**2):
                        weights[corner, at] += (own[at] - colour) * (own[at] - colour)
            for corner in range(4):
                filled = cover[row + corner // 2, col + corner % 2]
                for at in range(SIDE**2):
                    near = _nearness(at // SIDE, corner // 2) * _nearness(at % SIDE, corner % 2)
                    weights[corner, at] = near * filled / (weights[corner, at] * weights[corner, at])
            for index in range(len(scores)):
                a, b = scores[index, row, col], scores[index, row, col + 1]
                c, d = scores[index, row + 1, col], scores[index, row + 1, col + 1]
                for at in range(SIDE**2):
                    total = a * weights[0, at] + b * weights[1, at] + c * weights[2, at] + d * weights[3, at]
                    winners[at] = np.float32(index + 1) if total > top[at] else winners[at]
                    top[at] = total if total > top[at] else top[at]
            for at in range(SIDE**2):
                labels[np.uint64(y + at // SIDE), np.uint64(x + at % SIDE)] = np.uint8(winners[at])


@callee
def _nearness(offset: int, far: int) -> np.float32:
    share = np.float32((offset + 0.5) / SIDE)
    return share if far else np.float32(1) - share
