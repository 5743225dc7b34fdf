"""Phase transitions: at what temperature each class splits, and along which axis.

Between near histograms f and g, both papers' costs are multiples of Σ (f - g)² / g: PDC's log-likelihood falls by half
of it, and Hier's χ² is a quarter of it. A class turns unstable when the temperature falls to a multiple of its largest
variance in that metric, so one power iteration serves both solvers.
"""

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.data.sites import SiteHistograms
from segtool.frozen import frozen
from segtool.numerics.compiler import callee, kernel

POWER_STEPS = 4  # the sweeps that follow a split finish turning its axis
RARE_BIN = np.float32(1e-3)  # added to g, so that a few pixels in a nearly empty bin do not decide the axis
TINY = np.float32(1e-30)


@frozen
class Spread:
    """Each class's mean, and how its sites lie along its principal axis."""

    masses: Float32  # (classes,), the summed weights
    means: Float32  # (classes, channels * bins)
    variances: Float32  # (classes,); exactly 0 where a class's sites are all alike
    positions: Float32  # (sites,), each on the axis of its own class, with the mean at 0


def class_spread(sites: SiteHistograms, labels: Int32, classes: int) -> Spread:
    """Measure each of `classes` classes, which `labels` number from 0. Some may be empty."""
    if labels.shape != (len(sites),) or labels.min() < 0 or labels.max() >= classes:  # the kernel checks no bounds
        raise ValueError(f"each of the {len(sites)} sites needs a label below {classes}")
    width = sites.flat.shape[1]
    means, axes, pulls = np.zeros((3, classes, width), np.float32)
    masses, variances = np.zeros((2, classes), np.float32)
    positions = np.empty(len(sites), np.float32)
    bin_weights = np.repeat(sites.channel_weights, sites.binning.bins)
    _spread(sites.flat, sites.weights, bin_weights, labels, masses, means, axes, pulls, variances, positions)
    return Spread(masses, means, variances, positions)


@kernel("void(f4[:, ::1], f4[::1], f4[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1], f4[::1])")
def _spread(
    flat: Float32,
    weights: Float32,
    bin_weights: Float32,
    labels: Int32,
    masses: Float32,
    means: Float32,
    axes: Float32,
    pulls: Float32,
    variances: Float32,
    positions: Float32,
) -> None:
    for site in range(len(flat)):  # a running mean leaves equal sites a residual of exactly 0
        label = labels[site]
        masses[label] += weights[site]
        share = weights[site] / masses[label]
        for j in range(flat.shape[1]):
            means[label, j] += share * (flat[site, j] - means[label, j])
    for site in range(len(flat)):  # each axis starts towards the site that adds most to its class's scatter
        label, scatter = labels[site], np.float32(0)
        for j in range(flat.shape[1]):
            scatter += (flat[site, j] - means[label, j]) ** 2
        if weights[site] * scatter > variances[label]:
            variances[label] = weights[site] * scatter
            for j in range(flat.shape[1]):
                pulls[label, j] = flat[site, j] - means[label, j]
    for label in range(len(variances)):
        variances[label] = 0
    for step in range(POWER_STEPS):
        _turn_axes(axes, pulls, means, bin_weights)
        for site in range(len(flat)):
            label, position = labels[site], np.float32(0)
            for j in range(flat.shape[1]):
                position += (flat[site, j] - means[label, j]) * axes[label, j]
            positions[site] = position
        if step < POWER_STEPS - 1:
            for site in range(len(flat)):
                label, pull = labels[site], weights[site] * positions[site]
                for j in range(flat.shape[1]):
                    pulls[label, j] += pull * (flat[site, j] - means[label, j])
    for site in range(len(flat)):
        variances[labels[site]] += weights[site] * positions[site] ** 2 / masses[labels[site]]


@callee
def _turn_axes(axes: Float32, pulls: Float32, means: Float32, bin_weights: Float32) -> None:
    """Point each axis along its pull, with length 1 in the class's metric, and clear the pulls."""
    for label in range(len(axes)):
        length = TINY
        for j in range(axes.shape[1]):
            axes[label, j] = pulls[label, j] * bin_weights[j] / (means[label, j] + RARE_BIN)
            length += axes[label, j] * pulls[label, j]
        scale = np.float32(1) / np.sqrt(length)
        for j in range(axes.shape[1]):
            axes[label, j] *= scale
            pulls[label, j] = 0
