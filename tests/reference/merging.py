"""Summaries and merges of classes, with every price measured anew from the cells at each step."""

from itertools import combinations

import numpy as np

from segtool.modes.textures import merging, summaries
from segtool.numerics.smoothing import gaussian_taps
from tests.reference.features import smooth
from tests.reference.refine import fisher_axes, gaussians, interior


def cell_weights(cells, labels):
    return np.where(interior(labels), 1, summaries.BORDER_WEIGHT) * cells.cover.astype(float)


def cell_points(cells, labels):
    """Return (rows, cols, axes). The sign of each axis is arbitrary."""
    taps = gaussian_taps(summaries.POOLING)
    pooled = smooth(cells.frequencies * cells.cover, taps) / np.maximum(smooth(cells.cover, taps), 1e-6)
    roots = np.sqrt(pooled).reshape(-1, labels.size)
    axes = fisher_axes(*gaussians(roots, labels, cells.cover, summaries.SHRINKAGE, summaries.NOISE))[: summaries.AXES]
    return (np.pad(axes, ((0, summaries.AXES - len(axes)), (0, 0))) @ roots).T.reshape(*labels.shape, -1)


def common_border(one, other):
    """Count the cell sides between two masks."""
    return sum((a[1:] & b[:-1]).sum() + (a[:, 1:] & b[:, :-1]).sum() for a, b in ((one, other), (other, one)))


def merges(cells, labels, colours, exponents):
    """Yield the log price of each merge, the logs of its cues, and each class's group afterwards."""
    weights, points, identity = cell_weights(cells, labels), cell_points(cells, labels), np.eye(summaries.AXES)

    def describe(own):
        mass = weights[own].sum()
        scatter = mass * np.cov(points[own].T, aweights=weights[own], bias=True)
        return (
            cells.cover[own].sum(),
            np.sqrt(np.average(cells.frequencies[:, :, own], 2, weights[own])),
            np.average(points[own], 0, weights[own]),
            (scatter + merging.PRIOR_CELLS * identity) / (mass + merging.PRIOR_CELLS) + merging.RIDGE * identity,
        )

    def price(one, other):
        areas, roots, means, covariances = map(np.array, zip(describe(one), describe(other), strict=True))
        small, large = (1, 0) if areas[1] < areas[0] else (0, 1)
        smaller = (one, other)[small]
        distances, gap = ((roots[0] - roots[1]) ** 2).sum(1), means[0] - means[1]
        border, joint = common_border(one, other), areas.sum() / cells.cover.sum()
        colour = (distances[:colours].mean() if colours else 0) + merging.COLOUR_NOISE
        texture = (distances[colours:].mean() if colours < len(distances) else 0) + merging.TEXTURE_NOISE
        cues = {
            "smaller share": areas[small] / cells.cover.sum(),
            "larger share": areas[large] / cells.cover.sum(),
            "joint share": np.exp(joint),
            "contact": 1 + border / np.sqrt(areas[small]),
            "touching": np.e if border else 1,
            "thinness": max(merging.THIN * common_border(smaller, (labels > 0) & ~smaller) / (2 * areas[small]), 1),
            "distance from smaller": gap @ np.linalg.solve(covariances[small], gap),
            "distance from larger": gap @ np.linalg.solve(covariances[large], gap),
            "smaller variance": np.linalg.det(covariances[small]) ** (1 / len(gap)),
            "larger variance": np.linalg.det(covariances[large]) ** (1 / len(gap)),
            "variance along gap": gap @ covariances.sum(0) @ gap / (gap @ gap),
            "texture distance": texture / merging.TYPICAL_DISTANCE,
            "texture distance by share": (texture / merging.TYPICAL_DISTANCE) ** joint,
            "colour distance by share": (colour / merging.TYPICAL_DISTANCE) ** joint,
            "colour overlap": (roots[0] * roots[1]).sum(1)[:colours].min(initial=1) + merging.LEAST_OVERLAP,
        }
        logs = [np.log(cues[name]) for name in merging.CUES]
        return np.dot(logs, exponents), logs

    groups = np.arange(labels.max() + 1)
    while len(left := np.unique(groups[1:])) > 1:
        current = groups[labels]
        found, kept, taken = min((price(current == a, current == b), a, b) for a, b in combinations(left, 2))
        groups = np.where(groups == taken, kept, groups)
        yield *found, groups[1:]
