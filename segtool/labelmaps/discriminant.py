"""Fisher's linear discriminant between the histograms of classes."""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Float32, Float64, UInt8
from segtool.data.model import Discriminant
from segtool.labelmaps.lattice import memberships

LEAST_VARIANCE = 1e-4  # of a bin's frequency, where a drawing has none: that of one pixel in a hundred
NEGLIGIBLE = 1e-9  # an axis with this share of the first one's variance is rounding noise


@dataclass(frozen=True)
class Moments:
    """The classes' means, and the covariance about them that they have in common."""

    shares: Float64  # (classes,)
    means: Float64  # (classes, dimensions), less `centre`
    centre: Float64  # (dimensions,)
    within: Float64  # (dimensions, dimensions)

    def whitened_means(self, shrinkage: float | Float64) -> Float64:
        """Return Σ⁻¹μ for each class, after adding `shrinkage` times the mean variance to that of each dimension."""
        variances = np.diag(self.within)
        ridge = np.maximum(shrinkage * np.full_like(variances, variances.mean()), LEAST_VARIANCE)
        return np.linalg.solve(self.within + np.diag(ridge), self.means.T).T


def class_moments(values: Float32, labels: UInt8, weights: Float32) -> Moments:
    """Measure the (dimensions, cells) values of weighted cells. No class may be empty, and label 0 weighs nothing."""
    roots = np.sqrt(weights.ravel())
    rooted = values * roots
    members = memberships(labels.ravel(), int(labels.max())) * roots
    masses = (members @ roots).astype(np.float64)
    means, shares = members @ rooted.T / masses[:, None], masses / masses.sum()
    within = rooted @ rooted.T / masses.sum() - (means.T * shares) @ means
    return Moments(shares, means - shares @ means, shares @ means, within)


def fit_discriminant(moments: Moments, shrinkage: float | Float64, bins: int) -> Discriminant:
    """Return the log-likelihoods of Gaussian classes with these moments, up to a term that they share."""
    table = moments.whitened_means(shrinkage)
    offsets = -(table * (moments.means / 2 + moments.centre)).sum(1)
    return Discriminant(table.astype(np.float32, order="C").reshape(len(table), -1, bins), offsets.astype(np.float32))


def discriminant_axes(moments: Moments, shrinkage: float, count: int) -> Float32:
    """Return the (count, dimensions) axes that part the classes best, scaled to a variance of 1 within them.

    The eigenvectors are found in the span of the classes, which is the smaller. Axes that it lacks are 0.
    """
    roots = np.sqrt(moments.shares)[:, None]
    whitened = moments.whitened_means(shrinkage) * roots
    variances, mixtures = np.linalg.eigh(whitened @ (moments.means * roots).T)
    best = np.flatnonzero(variances > NEGLIGIBLE * max(variances[-1], 1))[::-1][:count]
    axes = np.zeros((count, len(moments.centre)), np.float32)
    axes[: len(best)] = (mixtures[:, best] / np.sqrt(variances[best])).T @ whitened
    return axes


def class_scores(discriminant: Discriminant, frequencies: Float32) -> Float32:
    """Return the (classes, rows, cols) scores of (channels, bins, rows, cols) histograms."""
    table = discriminant.table.reshape(len(discriminant.table), -1)
    scores = table @ frequencies.reshape(table.shape[1], -1)
    scores += discriminant.offsets[:, None]
    return scores.reshape(-1, *frequencies.shape[2:])
