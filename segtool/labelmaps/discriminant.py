"""Fisher's linear discriminant between the histograms of classes."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, Float64, UInt8
from segtool.data.model import Discriminant
from segtool.frozen import frozen
from segtool.numerics.compiler import kernel

LEAST_VARIANCE = 1e-4  # of a bin's frequency, where a drawing has none: that of one pixel in a hundred
NEGLIGIBLE = 1e-9  # an axis with this share of the first one's variance is rounding noise


@frozen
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


class Population:
    """The values of weighted cells, from which the moments of any classes follow at little cost."""

    def __init__(self, values: Float32, weights: Float32) -> None:
        """`values` are (dimensions, cells). A cell without data weighs nothing."""
        self.values: Float32 = np.asarray(cv2.transpose(values))  # (cells, dimensions)
        self.weights = weights.ravel().astype(np.float32, copy=False)
        rooted = values * np.sqrt(self.weights)
        self._products = rooted @ rooted.T / self.weights.sum(dtype=np.float64)

    def sums(self, labels: UInt8, weights: Float32) -> Float64:
        """Return the (classes, dimensions) sums of each class's values, under these weights."""
        if not labels.size == weights.size == len(self.values):  # the kernel checks no bounds
            raise ValueError(f"each of the {len(self.values)} cells needs a label and a weight")
        sums = np.zeros((int(labels.max()) + 1, self.values.shape[1]))
        _add_up(self.values, labels.ravel(), weights.ravel(), sums)
        return sums[1:]

    def moments(self, labels: UInt8) -> Moments:
        """Measure the classes of `labels`, none of which may be empty."""
        masses = np.bincount(labels.ravel(), self.weights)[1:]
        means, shares = self.sums(labels, self.weights) / masses[:, None], masses / masses.sum()
        return Moments(shares, means - shares @ means, shares @ means, self._products - (means.T * shares) @ means)


@kernel("void(f4[:, ::1], u1[::1], f4[::1], f8[:, ::1])")
def _add_up(values: Float32, labels: UInt8, weights: Float32, sums: Float64) -> None:
    for cell in range(len(values)):
        own, weight = sums[labels[cell]], weights[cell]
        for dimension in range(len(own)):
            own[dimension] += weight * values[cell, dimension]


def class_moments(values: Float32, labels: UInt8, weights: Float32) -> Moments:
    """Measure one set of classes in the (dimensions, cells) values of weighted cells."""
    return Population(values, weights).moments(labels)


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
