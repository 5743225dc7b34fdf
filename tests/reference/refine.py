"""The stages after the solvers on a lattice, one cell or pixel at a time."""

from itertools import product

import numpy as np
from scipy import linalg, ndimage, special

from segtool.labelmaps import borders, confidence
from segtool.labelmaps.discriminant import LEAST_VARIANCE
from segtool.labelmaps.prior import SHRINKAGE
from segtool.numerics.smoothing import gaussian_taps
from tests.reference.features import smooth


def around(plane, row, col, reach):
    return plane[max(row - reach, 0) : row + reach + 1, max(col - reach, 0) : col + reach + 1]


def interior(labels):
    inside = np.zeros(labels.shape, bool)
    for cell, label in np.ndenumerate(labels):
        inside[cell] = label > 0 and set(around(labels, *cell, 1).ravel()) <= {0, label}
    return inside


def gaussians(values, labels, weights, shrinkage=SHRINKAGE, noise=0):
    """Return the shares, the means and the common, shrunk covariance of the classes of (dimensions, cells) values."""
    labels, weights = labels.ravel(), weights.ravel() * (labels.ravel() > 0).astype(float)
    classes = range(1, labels.max() + 1)
    shares = np.array([weights[labels == label].sum() for label in classes]) / weights.sum()
    means = np.array([np.average(values, 1, weights * (labels == label)) for label in classes])
    residuals = values.T - means[labels.astype(int) - 1]
    within = sum(weight * np.outer(one, one) for weight, one in zip(weights, residuals, strict=True)) / weights.sum()
    within += noise * np.eye(len(within))
    ridge = np.maximum(shrinkage * np.trace(within) / len(within), LEAST_VARIANCE)
    return shares, means, within + np.eye(len(within)) * ridge


def fisher_axes(shares, means, within):
    """Return the generalised eigenvectors of the covariances between and within classes, the best first."""
    between = np.cov(means.T, aweights=shares, bias=True)
    return linalg.eigh(between, within)[1].T[::-1][: len(means) - 1]


def mean_field(evidence, labels, prior):
    taps, valid = gaussian_taps(prior.reach), labels > 0
    beliefs = np.array([labels == label + 1 for label in range(len(evidence))])
    for _ in range(prior.sweeps):
        fields = evidence + prior.strength * smooth(beliefs, taps) / np.maximum(smooth(valid, taps), 1e-6)
        beliefs = special.softmax(fields, 0) * valid
    return fields


def enlarged(cells, times, shape):
    """Interpolate linearly between the centres of cells, for the centre of each pixel."""
    return ndimage.map_coordinates(cells, (np.indices(shape) + 0.5) / times - 0.5, float, order=1, mode="nearest")


def border_fields(channels, discriminant, blocky):
    """Return each class's (classes, rows, cols) log-probability at each pixel. Every class must have a pixel."""
    fine, block, classes = borders.FINE, borders.BLOCK, range(len(discriminant.offsets))
    scores = np.zeros((len(classes), *channels.shape))
    for y, x in np.argwhere(channels.binned[0] < channels.bins):
        own = [discriminant.table[:, channel, value] for channel, value in enumerate(channels.binned[:, y, x])]
        scores[:, y, x] = discriminant.offsets + np.sum(own, 0)
    scores = np.pad(scores, ((0, 0), (0, fine), (0, fine)), "edge")
    cells = blocky[::fine, ::fine].copy()
    for row, col in np.ndindex(cells.shape):
        cells[row, col] = blocky[row * fine :, col * fine :][:fine, :fine].max()
    evidence = np.full((len(classes), *cells.shape), float(borders.OUT_OF_REACH))
    for row, col in np.ndindex(cells.shape):
        if near := [index for index in classes if index + 1 in around(cells, row, col, borders.BAND)]:
            corners = product(range(row * fine, (row + 1) * fine, block), range(col * fine, (col + 1) * fine, block))
            blocks = np.array([scores[near, y : y + block, x : x + block].mean((1, 2)) for y, x in corners])
            capped = np.maximum(blocks - blocks.max(1, keepdims=True), -borders.CAP)
            evidence[near, row, col] = borders.TRUST * capped.mean(0)
    return np.array(
        [enlarged(field, fine, channels.shape) for field in mean_field(evidence, cells, borders.FINE_PRIOR)]
    )


def support(labels, scores):
    own = labels[:: confidence.CONFIDENCE_CELL, :: confidence.CONFIDENCE_CELL]
    looks, (backing, shares) = smooth(scores, gaussian_taps(confidence.LOOK)), np.zeros((2, *own.shape))
    for row, col in np.argwhere(own):
        look, index = looks[:, row, col], own[row, col] - 1
        backing[row, col] = np.clip((look[index] - np.delete(look, index).max()) / confidence.CLEAR_LEAD, 0, 1)
    for row, col in np.argwhere(own):
        spot = np.zeros(own.shape)
        spot[row, col] = 1
        weights = smooth(spot, gaussian_taps(confidence.SURROUNDINGS)) * (own > 0)
        shares[row, col] = np.average(backing * (own == own[row, col]), weights=weights)
    return (1 + 254 * enlarged(shares, confidence.CONFIDENCE_CELL, labels.shape)) * (labels > 0)


def patchwork(seed, shape, classes, hole=True):
    """A Voronoi cell for each class. With `hole`, the top left corner holds no data."""
    places = np.indices(shape).reshape(2, -1).T
    empty = (places < np.array(shape) // 3).all(1) & hole
    centres = np.random.default_rng(seed).choice(places[~empty], classes, replace=False)
    labels = np.linalg.norm(places[:, None] - centres, axis=2).argmin(1) + 1
    return (labels * ~empty).reshape(shape).astype(np.uint8)
