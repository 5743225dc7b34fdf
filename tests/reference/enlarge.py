"""The choice of a label for each input pixel, one pixel at a time."""

import numpy as np

from segtool.labelmaps.enlarge import FAINT, REACH, SMOOTHING, TELLING, tap_step


def enlarged_labels(coarse, cell_colours, colours, valid, ratio):
    fine, step = np.zeros(valid.shape, np.uint8), tap_step(ratio)
    offsets = [(dy - REACH, dx - REACH) for dy, dx in np.ndindex(2 * REACH + 1, 2 * REACH + 1)]
    for y, x in zip(*np.nonzero(valid), strict=True):
        place = (np.array([y, x]) + 0.5) * float(ratio)
        i, j = place.astype(int)
        cells = [(i + dy, j + dx) if _holds(coarse, i + dy, j + dx) else (i, j) for dy, dx in offsets]
        labels, around = np.array([coarse[cell] for cell in cells]), np.array([cell_colours[cell] for cell in cells])
        weights = np.exp(-np.sum((place - (i + 0.5, j + 0.5) - offsets) ** 2, axis=1) / (2 * SMOOTHING**2))
        taps = [(y + (dy - 1) * step, x + (dx - 1) * step) for dy, dx in np.ndindex(3, 3)]
        colour = np.mean([colours[tap] for tap in taps if _holds(valid, *tap)], axis=0)
        scores = {}
        for label in labels[np.abs(offsets).max(axis=1) <= 1]:
            indicator = (labels == label).astype(float)
            covariance = (indicator - indicator.mean()) @ around / len(cells)
            variance = around.var(axis=0).sum() + FAINT**2
            r_squared = covariance @ covariance / (variance * indicator.var() + 1e-12)
            slopes = covariance / variance * min(1, r_squared / TELLING)
            scores[label] = colour @ slopes + np.average(indicator - around @ slopes, weights=weights)
        fine[y, x] = max(scores, key=scores.get)
    return fine


def _holds(plane, y, x):
    return 0 <= y < plane.shape[0] and 0 <= x < plane.shape[1] and plane[y, x] > 0
