"""A Potts prior over a lattice, solved by mean field, and the sharpening of classes with it."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.features import Cells
from segtool.frozen import frozen
from segtool.labelmaps.discriminant import Moments, class_scores, fit_discriminant
from segtool.labelmaps.lattice import best_classes, memberships, present, renumber, restore
from segtool.numerics.gibbs import gibbs_weights
from segtool.numerics.smoothing import gaussian_taps, smooth


@frozen
class Potts:
    """How strongly, and from how far, a cell is drawn to the classes around it."""

    strength: float  # in log-likelihood, where all the surroundings agree
    reach: float  # σ of the surroundings, in cells
    sweeps: int


CELL_PRIOR = Potts(strength=10, reach=1.2, sweeps=8)
SHARPENING_PRIOR = replace(CELL_PRIOR, sweeps=5)  # it starts from labels that are nearly right
CAP = np.float32(6)  # no cell's evidence counts for more than this, so that one odd cell cannot outvote those around it
TRUST = np.float32(0.5)  # the filters of neighbouring cells overlap, so their evidence is not independent
SHRINKAGE = 0.1


def sharpen(cells: Cells, labels: UInt8, moments: Moments, least: int) -> UInt8:
    """Relabel the cells by the moments of their classes and by the prior. Classes may die while `least` are left."""
    discriminant = fit_discriminant(moments, SHRINKAGE, cells.frequencies.shape[1])
    settled = settle(class_scores(discriminant, cells.frequencies), labels, SHARPENING_PRIOR)
    alive = present(settled, len(moments.shares))
    if alive.sum() < least:
        settled = restore(settled, labels, (np.argsort(-moments.shares - alive, kind="stable")[:least] + 1).tolist())
    return renumber(settled)


def settle(scores: Float32, labels: UInt8, prior: Potts = CELL_PRIOR) -> UInt8:
    """Move the borders of `labels` to where the cells' (classes, rows, cols) scores and the prior agree."""
    evidence = np.maximum(scores - scores.max(0), -CAP) * TRUST
    return best_classes(mean_field(evidence, labels, prior), labels > 0)


def mean_field(evidence: Float32, labels: UInt8, prior: Potts) -> Float32:
    """Return each class's (classes, rows, cols) log-probability, up to a term per cell, starting from `labels`.

    Cells of label 0 hold no data, and draw nobody.
    """
    taps, valid = gaussian_taps(prior.reach), (labels > 0).astype(np.float32)
    pull = np.float32(prior.strength) / np.maximum(smooth(valid, taps), np.float32(1e-6))
    fields = memberships(labels, len(evidence))
    for sweep in range(prior.sweeps):
        if sweep:
            gibbs_weights(fields)
            fields *= valid
        fields = smooth(fields, taps)
        fields *= pull
        fields += evidence
    return fields
