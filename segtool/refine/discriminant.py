"""Fisher's linear discriminant between the histograms of classes."""

import numpy as np

from segtool.data.arrays import Array, Float32, UInt8
from segtool.data.features import Cells
from segtool.data.model import Discriminant
from segtool.refine.lattice import interior, memberships

BORDER_WEIGHT = 0.1  # a cell on a border holds some of the class beyond
SHRINKAGE = 0.1


def fit_discriminant(cells: Cells, labels: UInt8) -> Discriminant:
    """Fit the classes' means and their common covariance, mostly to interior cells. No class may be empty."""
    weights = (np.where(interior(labels), 1, BORDER_WEIGHT) * cells.cover).astype(np.float32).ravel()
    members = memberships(labels, int(labels.max())).reshape(-1, labels.size) * weights
    masses = members.sum(1, keepdims=True)
    means = (members @ cells.matrix.T / masses).astype(np.float64)
    weighted = cells.matrix * np.sqrt(weights)
    within = (weighted @ weighted.T - (means * masses).T @ means) / masses.sum()
    table = np.linalg.solve(shrunk(within, SHRINKAGE), (means - means.mean(0)).T).T
    offsets = -0.5 * (table * (means + means.mean(0))).sum(1)
    shape = (len(table), *cells.frequencies.shape[:2])
    return Discriminant(table.astype(np.float32, order="C").reshape(shape), offsets.astype(np.float32))


def shrunk(covariance: Array, amount: float) -> Array:
    """Add a share of the mean variance to every direction, and a little more for flat images."""
    return covariance + (amount * np.trace(covariance) / len(covariance) + 1e-5) * np.eye(len(covariance))


def class_scores(discriminant: Discriminant, frequencies: Float32) -> Float32:
    """Return the (classes, rows, cols) scores of (channels, bins, rows, cols) histograms."""
    table = discriminant.table.reshape(len(discriminant.table), -1)
    scores = table @ frequencies.reshape(table.shape[1], -1)
    scores += discriminant.offsets[:, None]
    return scores.reshape(-1, *frequencies.shape[2:])
