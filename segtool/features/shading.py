"""A smooth gain over the frame, fitted so that the borders between classes do not count.

Within a class, the log tones of two nearby blocks differ by the log of the gain alone. A polynomial is fitted to such
differences with Cauchy weights, under which a pair of blocks from two classes is an outlier.
"""

from statistics import NormalDist

import numpy as np
from numpy.polynomial import legendre

from segtool.data.arrays import Array, Float32, Float64
from segtool.data.light import Shading
from segtool.data.raster import Window
from segtool.features.block_tones import BLOCKS, BlockTones
from segtool.frozen import frozen

DEGREE, FINER_DEGREE = 2, 4  # a first fit decides whether there is uneven light, and a finer one removes it
FINER_SPREAD = 0.003  # the prior's σ for the finer terms; only a clean image outweighs it
ROUNDS, FINER_ROUNDS = 4, 6
QUANTILE = 0.15  # noise is judged from this quantile of |difference|: among four phases, most pairs are outliers
CAUCHY_WIDTH, FINER_WIDTH = 1.25, 0.6  # in units of that noise
LEAST_NOISE = 0.002  # of a log tone: a quarter of a grey level at mid-grey
MARGIN = 1 / 4  # of the gain's range; the corners of the frame lie beyond the centres of the blocks


@frozen
class Gain:
    """A fitted log gain."""

    coefficients: Float64  # as in `Shading`
    surface: Float32  # (rows, cols): at each block
    before: Float32  # (tones, pairs): the differences between blocks
    after: Float32  # the same without the gain


def fit_gain(blocks: BlockTones, start: Gain | None = None) -> Gain:
    """Fit by reweighted least squares. From a `start`, make the finer fit."""
    degree, rounds, width = (FINER_DEGREE, FINER_ROUNDS, FINER_WIDTH) if start else (DEGREE, ROUNDS, CAUCHY_WIDTH)
    degrees = np.add.outer(np.arange(degree + 1), np.arange(degree + 1))
    used = np.nonzero((degrees > 0) & (degrees <= degree))
    down, across = _polynomials(blocks.rows, blocks.cols, blocks.frame, degree)
    basis = (down[used[0], :, None] * across[used[1], None, :]).astype(np.float32)
    design, steps = blocks.differences(basis), blocks.differences(blocks.tones)
    prior = np.diag(np.where(degrees[used] > DEGREE, FINER_SPREAD**-2, 1))
    errors = start.after if start else steps
    for _ in range(rounds):
        weights = 1 / ((width * noise(errors)[:, None]) ** 2 + errors**2)
        terms = np.linalg.solve((design * weights.sum(0)) @ design.T + prior, design @ (weights * steps).sum(0))
        errors = steps - terms.astype(np.float32) @ design
    coefficients = np.zeros(degrees.shape)
    coefficients[used] = terms
    return Gain(coefficients, np.tensordot(terms.astype(np.float32), basis, 1), steps, errors)


def refined_shading(blocks: BlockTones, gain: Gain) -> Shading:
    """Add the finer terms, and keep the mean log tone."""
    finer = fit_gain(blocks, gain)
    seen = finer.surface[blocks.usable]
    finer.coefficients[0, 0] = -seen.mean()
    low, high = float(seen.min() - seen.mean()), float(seen.max() - seen.mean())
    return Shading(finer.coefficients, blocks.frame, (low - MARGIN * (high - low), high + MARGIN * (high - low)))


def evened(samples: Array, shading: Shading | None, rows: Array, cols: Array) -> Float32:
    """Return an evenly lit copy of the (..., bands) samples from some rows and columns."""
    if shading is None:
        return samples.astype(np.float32)
    factors = correction(shading, rows, cols)[..., None]
    if shading.origin is None:
        return np.asarray(np.multiply(samples, factors, dtype=np.float32))
    return np.asarray((samples - shading.origin) * factors + shading.origin, np.float32)


def correction(shading: Shading, rows: Array, cols: Array) -> Float32:
    """Return the factors that even the light at some pixels. `rows` and `cols` are broadcast against each other."""
    down, across = _polynomials(rows, cols, shading.frame, len(shading.coefficients) - 1)
    surface = np.zeros(np.broadcast_shapes(rows.shape, cols.shape), np.float32)
    for terms, wave in zip(shading.coefficients.T, across, strict=True):  # no BLAS, whose sums vary with the shape
        profile = np.sum([term * polynomial for term, polynomial in zip(terms, down, strict=True)], axis=0)
        surface -= profile.astype(np.float32) * wave.astype(np.float32)
    return np.exp(np.clip(surface, -shading.limits[1], -shading.limits[0], out=surface), out=surface)


def noise(differences: Float32, quantile: float = QUANTILE) -> Float32:
    """Return each row's σ, judged from its smallest differences, which lie within one class."""
    sizes = np.sort(np.abs(differences[:, :: 1 + differences.shape[1] // BLOCKS]))
    sigmas = sizes[:, int(quantile * sizes.shape[1])] / np.float32(NormalDist().inv_cdf((1 + quantile) / 2))
    return np.maximum(sigmas, np.float32(LEAST_NOISE))


def _polynomials(rows: Array, cols: Array, frame: Window, degree: int) -> tuple[Float64, Float64]:
    """Return the Legendre polynomials down and across, each as (degree + 1, ...)."""
    down, across = (2 * (rows - frame.top) + 1) / frame.rows - 1, (2 * (cols - frame.left) + 1) / frame.cols - 1
    return np.moveaxis(legendre.legvander(down, degree), -1, 0), np.moveaxis(legendre.legvander(across, degree), -1, 0)
