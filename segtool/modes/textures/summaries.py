"""What merging knows of each class: sums over its cells, so that two classes join by one addition."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Float32, Float64, UInt8
from segtool.data.features import Cells
from segtool.frozen import frozen
from segtool.labelmaps.discriminant import Population, discriminant_axes
from segtool.labelmaps.lattice import interior
from segtool.numerics.compiler import kernel
from segtool.numerics.smoothing import gaussian_taps, smooth

AXES = 20  # of the space in which the classes are compared
SHRINKAGE = 0.5
NOISE = 0.002  # added to each variance, or a synthetic pattern would be told from the strip along its own border
POOLING = 1.0  # σ in cells; one cell alone holds too few pixels for the roots of its frequencies
BORDER_WEIGHT = np.float32(0.15)  # pooling has mixed a border cell with the class beyond


@frozen
class Summaries:
    """Sums over each class's cells, in which those on its border count little."""

    areas: Float64  # (classes,), in cells, all of which count fully
    masses: Float64  # (classes,)
    histograms: Float64  # (classes, channels, bins)
    points: Float64  # (classes, AXES)
    products: Float64  # (classes, AXES, AXES)
    borders: Float64  # (classes, classes): the cell sides along which two classes touch


def pooled_roots(cells: Cells) -> Population:
    """Return the roots of the frequencies about each cell, whose noise is nearly the same in full and in empty bins."""
    taps = gaussian_taps(POOLING)
    roots = smooth(cells.frequencies * cells.cover, taps)
    roots *= 1 / np.maximum(smooth(cells.cover, taps), np.float32(1e-6))
    return Population(np.sqrt(roots, out=roots).reshape(-1, cells.cover.size), cells.cover)


def summarise(cells: Cells, frequencies: Population, roots: Population, labels: UInt8) -> Summaries:
    """Sum up the classes of `labels`, none of which may be empty. The populations are those of the cells."""
    count, flat = int(labels.max()), labels.ravel()
    weights = (np.where(interior(labels), 1, BORDER_WEIGHT) * cells.cover).ravel()
    points, products = np.zeros((count + 1, AXES)), np.zeros((count + 1, AXES, AXES))
    _add_points(_points(roots, labels), flat, weights, points, products)
    return Summaries(
        areas=np.bincount(flat, cells.cover.ravel())[1:].astype(np.float64),
        masses=np.bincount(flat, weights)[1:].astype(np.float64),
        histograms=frequencies.sums(labels, weights).reshape(count, *cells.frequencies.shape[:2]),
        points=points[1:],
        products=products[1:],
        borders=_borders(labels, count),
    )


@kernel("void(f4[:, ::1], u1[::1], f4[::1], f8[:, ::1], f8[:, :, ::1])")
def _add_points(points: Float32, labels: UInt8, weights: Float32, sums: Float64, products: Float64) -> None:
    for cell in range(len(points)):
        point, label = points[cell], labels[cell]
        for a in range(len(point)):
            weighted, row = np.float64(weights[cell]) * point[a], products[label, a]
            sums[label, a] += weighted
            for b in range(len(point)):
                row[b] += weighted * point[b]


def _points(roots: Population, labels: UInt8) -> Float32:
    """Return (cells, AXES): the cells' roots, on the axes that tell these classes apart.

    Along those axes the classes vary by 1, so distances are in units of the image's own noise.
    """
    moments = roots.moments(labels)
    moments = replace(moments, within=moments.within + NOISE * np.eye(len(moments.within)))
    return roots.values @ discriminant_axes(moments, SHRINKAGE, AXES).T


def _borders(labels: UInt8, count: int) -> Float64:
    wide = labels.astype(np.intp)
    pairs = (wide[1:] * (count + 1) + wide[:-1], wide[:, 1:] * (count + 1) + wide[:, :-1])
    sides = np.bincount(np.concatenate(pairs, axis=None), minlength=(count + 1) ** 2).reshape(count + 1, -1)[1:, 1:]
    return (sides + sides.T) * (1 - np.eye(count))
