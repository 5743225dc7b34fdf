"""What merging knows of each class: sums over its cells, so that two classes join by one addition."""

from dataclasses import dataclass, replace

import numpy as np

from segtool.data.arrays import Float32, Float64, UInt8
from segtool.data.features import Cells
from segtool.labelmaps.discriminant import class_moments, discriminant_axes
from segtool.labelmaps.lattice import interior, memberships
from segtool.numerics.smoothing import gaussian_taps, smooth

AXES = 20  # of the space in which the classes are compared
SHRINKAGE = 0.5
NOISE = 0.002  # added to each variance, or a synthetic pattern would be told from the strip along its own border
POOLING = 1.0  # σ in cells; one cell alone holds too few pixels for the roots of its frequencies
BORDER_WEIGHT = np.float32(0.15)  # pooling has mixed a border cell with the class beyond


@dataclass(frozen=True)
class Summaries:
    """Sums over each class's cells, in which those on its border count little."""

    areas: Float64  # (classes,), in cells, all of which count fully
    masses: Float64  # (classes,)
    histograms: Float64  # (classes, channels × bins)
    points: Float64  # (classes, AXES)
    products: Float64  # (classes, AXES, AXES)
    borders: Float64  # (classes, classes): the cell sides along which two classes touch


def summarise(cells: Cells, labels: UInt8) -> Summaries:
    """Sum up the classes of `labels`, none of which may be empty."""
    count, flat = int(labels.max()), labels.ravel()
    weights = (np.where(interior(labels), 1, BORDER_WEIGHT) * cells.cover).ravel()
    points = _points(cells, labels).astype(np.float64)
    weighted = points * weights[:, None]
    members = np.split(np.argsort(flat, kind="stable"), np.cumsum(np.bincount(flat))[:-1])[1:]
    return Summaries(
        areas=np.bincount(flat, cells.cover.ravel())[1:].astype(np.float64),
        masses=np.bincount(flat, weights)[1:].astype(np.float64),
        histograms=(memberships(flat, count) * weights @ cells.matrix.T).astype(np.float64),
        points=np.array([weighted[own].sum(0) for own in members]),
        products=np.array([weighted[own].T @ points[own] for own in members]),
        borders=_borders(labels, count),
    )


def _points(cells: Cells, labels: UInt8) -> Float32:
    """Return (cells, AXES): the roots of the pooled frequencies, on the axes that tell these classes apart.

    Along those axes the classes vary by 1, so distances are in units of the image's own noise.
    """
    taps = gaussian_taps(POOLING)
    roots = smooth(cells.frequencies * cells.cover, taps)
    roots *= 1 / np.maximum(smooth(cells.cover, taps), np.float32(1e-6))
    roots = np.sqrt(roots, out=roots).reshape(-1, labels.size)
    moments = class_moments(roots, labels, cells.cover)
    moments = replace(moments, within=moments.within + NOISE * np.eye(len(roots)))
    return (discriminant_axes(moments, SHRINKAGE, AXES) @ roots).T


def _borders(labels: UInt8, count: int) -> Float64:
    wide = labels.astype(np.intp)
    pairs = (wide[1:] * (count + 1) + wide[:-1], wide[:, 1:] * (count + 1) + wide[:, :-1])
    sides = np.bincount(np.concatenate(pairs, axis=None), minlength=(count + 1) ** 2).reshape(count + 1, -1)[1:, 1:]
    return (sides + sides.T) * (1 - np.eye(count))
