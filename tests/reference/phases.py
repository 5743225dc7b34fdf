"""The kernels of the mode phases, written literally. Images are (rows, cols, planes)."""

import numpy as np
from scipy.ndimage import convolve

from segtool.modes.phases.mixtures import STEPS, TEMPERATURE
from segtool.modes.phases.planes import gaussian
from segtool.modes.phases.unmixing import SWEEPS


def squared_slopes(image):
    rows, cols = image.shape[:2]
    slopes = np.zeros((rows, cols))
    for y, x in np.ndindex(rows, cols):
        if 0 < y < rows - 1:
            slopes[y, x] += max(0, (image[y, x] - image[y - 1, x]) @ (image[y + 1, x] - image[y, x]))
        if 0 < x < cols - 1:
            slopes[y, x] += max(0, (image[y, x] - image[y, x - 1]) @ (image[y, x + 1] - image[y, x]))
    return slopes


def mixture(sites, tones, priors, variance):
    """Return the tones, the variance and the (sites, phases) memberships after EM, in the plain metric."""
    planes = tones.shape[1]
    for _ in range(STEPS):
        distances = ((sites.tones[:, None] - tones) ** 2).sum(axis=2)
        sureness = variance / (variance + sites.doubts)
        joint = (priors * np.exp(-distances / (2 * (variance + sites.doubts[:, None])))) ** (1 / float(TEMPERATURE))
        memberships = joint / joint.sum(axis=1, keepdims=True)
        priors = sites.shares @ memberships
        tones = np.array([np.average(sites.tones, 0, member * sites.shares * sureness) for member in memberships.T])
        scatter = np.average((memberships * distances).sum(axis=1), weights=sites.shares * sureness**2)
        variance = max(sites.noise, scatter) / planes
    return tones, variance, memberships


def unmixed(smoothed, valid, tones, credits, strengths):
    """Return (rows, cols, phases) shares."""

    def assigned(scores):
        odds = np.maximum(1 + (scores - scores.max()) / 8, 0) ** 8
        return odds / odds.sum()

    def distances(tone):
        return ((tone - tones) ** 2).sum(axis=1) - credits

    shares = np.zeros((*valid.shape, len(tones)))
    for at in zip(*np.nonzero(valid), strict=True):
        shares[at] = assigned(-distances(smoothed[at]) / (2 * strengths.first_variance))
    taps = gaussian(strengths.neighbourhood)
    for _ in range(SWEEPS):
        around = convolve(shares, np.outer(taps, taps)[..., None], mode="constant")
        for at in zip(*np.nonzero(valid), strict=True):
            near = around[at] / around[at].sum()
            expected = near @ tones
            moved = shares[at] @ tones + strengths.step * (smoothed[at] - expected)
            variance = strengths.variance + strengths.edge_variance * near @ ((tones - expected) ** 2).sum(axis=1)
            shares[at] = assigned(strengths.prior * near - distances(moved) / (2 * variance))
    return shares
