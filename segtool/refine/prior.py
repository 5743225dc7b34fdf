"""A Potts prior over the lattice, solved by mean field."""

import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.features import Cells
from segtool.numerics.gibbs import gibbs_weights
from segtool.numerics.smoothing import gaussian_taps, smooth
from segtool.refine.discriminant import class_scores, fit_discriminant
from segtool.refine.lattice import best_classes, memberships, present, renumber, restore

CAP = 6.0
REACH = 1.2
SWEEPS = 8


def sharpen(cells: Cells, labels: UInt8, smoothness: float, least: int) -> UInt8:
    """Refit the classes and relabel the cells. Classes may die, as long as `least` are left."""
    count = int(labels.max())
    settled = settle(class_scores(fit_discriminant(cells, labels), cells.frequencies), labels, smoothness)
    alive = present(settled, count)
    if alive.sum() < least:
        by_need = np.argsort(-np.bincount(labels.ravel())[1:] - alive * labels.size, kind="stable")
        settled = restore(settled, labels, (by_need[:least] + 1).tolist())
    return renumber(settled)


def settle(scores: Float32, labels: UInt8, smoothness: float) -> UInt8:
    """Move the borders of `labels` to where the (classes, rows, cols) scores and the prior agree."""
    valid: Bool = labels > 0
    evidence = np.maximum(scores - scores.max(0), np.float32(-CAP)) / 2
    taps = gaussian_taps(REACH)
    pull = smoothness / np.maximum(smooth(valid.astype(np.float32), taps), 1e-6)
    shares = smooth(memberships(labels, len(scores)), gaussian_taps(1.0))
    for _ in range(SWEEPS):
        shares = smooth(shares * valid, taps) * pull + evidence
        gibbs_weights(shares)
    return best_classes(shares, valid)
