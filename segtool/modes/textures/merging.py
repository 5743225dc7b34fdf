"""Joining the solver's many classes, the cheapest pair first, whether they touch or not.

The price of a pair is a product of powers of the cues below. A texture that drifts falls into pieces that lie along a
direction in which each of them varies too, and that touch along a ragged line. Two textures differ where neither does.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

import numpy as np

from segtool.data.arrays import Bool, Float32, Float64, Int32
from segtool.modes.textures.summaries import AXES, Summaries
from segtool.numerics.compiler import callee, kernel

# Found by a search on mosaics and micrographs, for the least error.
EXPONENTS = {
    "smaller share": 3.1,  # of the area
    "larger share": 1.4,
    "joint share": -4.0,  # e to the power of both together, so that a dominant class can still take in its last parts
    "colour distance": 3.9,  # to the power of that share: a texture's tone may drift, but not over half of the image
    "texture distance": 2.3,  # both are squared Hellinger distances of the mean histograms, per channel
    "distance": -3.5,  # squared, between the mean points
    "separation": 6.0,  # the same in the pair's own covariance: Mahalanobis's
    "typical variance": 7.4,  # the geometric mean of that covariance's eigenvalues
    "total variance": -2.8,  # of the more uniform class
    "contact": -4.4,  # 1 + the common border over the root of the smaller area
    "touching": 2.0,  # e if they touch at all
}
PRIOR_CELLS = 20  # each class's covariance is drawn towards 1, as if by so many more cells
RIDGE = np.float32(0.1)  # and this is added to it
COLOUR_NOISE, TEXTURE_NOISE = 0.01, 0.002  # added to the Hellinger distances
COLOUR_UNIT = 0.05  # of the colour distance
SAME_LOOK = 1e-7  # classes whose histograms are closer than this are one
FREE, BARRED = -1e3, 1e3  # log prices below and above any other


@dataclass(frozen=True)
class Merges:
    """A tree over the classes. Its last level has joined those that look the same, and no others."""

    ancestors: Int32  # (levels, classes): [k - 1] holds each class's group, from 0, when k are left
    cues: Float64  # (levels - 1, cues): [k - 1] holds the logs that priced the merge from k + 1 groups to k
    area: float  # of all classes, in cells


def merge_classes(summaries: Summaries, colours: int, bins: int) -> Merges:
    """Join the classes until one is left. The first `colours` channels describe colour."""
    merger = Merger(summaries, colours, bins, np.array(list(EXPONENTS.values())))
    merger.merge_until(1)
    kept, taken = merger.steps[1:].T
    depth = len(merger.steps) - np.count_nonzero(merger.step_prices[1:] == FREE)
    ancestors = np.array(list(_levels(merger.steps)))[::-1]
    return Merges(ancestors[:depth], merger.cues[taken, kept][: depth - 1], float(summaries.areas.sum()))


def _levels(steps: Int32) -> Iterator[Int32]:
    """Yield each class's group, from 0, before the first merge and after each one."""
    groups = np.arange(len(steps), dtype=np.int32)
    yield groups
    for kept, taken in steps[:0:-1].tolist():
        gone = groups[taken]
        groups = np.where(groups == gone, groups[kept], groups - (groups > gone))
        yield groups


class Merger:
    """Groups of classes in the course of merging. A group goes by the index of its first class."""

    def __init__(self, summaries: Summaries, colours: int, bins: int, exponents: Float64) -> None:
        count = len(summaries.areas)
        self.cues = np.empty((count, count, len(exponents)))  # [i, j] for j < i
        self.prices = np.full((count, count), BARRED)  # likewise
        self.steps = np.zeros((count, 2), np.int32)  # [k]: the groups kept and taken by the merge that left k
        self.step_prices = np.zeros(count)
        sums = astuple(summaries)  # copies, which the merges add up
        roots = np.empty(summaries.histograms.shape, np.float32)
        means = np.empty((count, AXES), np.float32)
        covariances = np.empty((count + 1, AXES, AXES), np.float32)  # the last is room for a pair's
        stale = np.ones(count, np.bool_)
        results = self.cues, self.prices, self.steps, self.step_prices
        self._arguments = (*sums, roots, means, covariances, stale, *results, exponents, colours, bins)

    def merge_until(self, left: int) -> None:
        """Join the cheapest pair until so many groups are left, and price the pairs of those."""
        _merge(*self._arguments, left)


@kernel(
    "void(f8[::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[:, :, ::1], f8[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1], "
    "b1[::1], f8[:, :, ::1], f8[:, ::1], i4[:, ::1], f8[::1], f8[::1], i8, i8, i8)"
)
def _merge(
    areas: Float64,  # 0 for a group that another has taken
    masses: Float64,
    histograms: Float64,
    points: Float64,
    products: Float64,
    borders: Float64,
    roots: Float32,
    means: Float32,
    covariances: Float32,
    stale: Bool,  # the groups that are still to be described and priced
    cues: Float64,
    prices: Float64,
    steps: Int32,
    step_prices: Float64,
    exponents: Float64,
    colours: int,
    bins: int,
    wanted: int,
) -> None:
    count, total, left = len(areas), areas.sum(), np.count_nonzero(areas)
    while True:
        for one in range(count):
            if not stale[one]:
                continue
            _describe(
                masses[one], histograms[one], points[one], products[one], roots[one], means[one], covariances[one]
            )
            for other in range(count):
                if areas[other] > 0 and not stale[other]:
                    pair = max(one, other), min(one, other)
                    colour = _squared_distance(roots[one, : colours * bins], roots[other, : colours * bins])
                    texture = _squared_distance(roots[one, colours * bins :], roots[other, colours * bins :])
                    textures = roots.shape[1] // bins - colours
                    hellinger = colour / max(colours, 1), texture / max(textures, 1)
                    _measure(one, other, areas, total, borders[pair], hellinger, means, covariances, cues[pair])
                    prices[pair] = FREE if colour + texture < SAME_LOOK else _dot(cues[pair], exponents)
            stale[one] = False
        if left <= wanted:
            return
        taken, kept = divmod(prices.argmin(), count)
        left -= 1
        steps[left, 0], steps[left, 1], step_prices[left] = kept, taken, prices[taken, kept]
        areas[kept], masses[kept] = areas[kept] + areas[taken], masses[kept] + masses[taken]
        _add(histograms[kept], histograms[taken])
        _add(points[kept], points[taken])
        for axis in range(AXES):
            _add(products[kept, axis], products[taken, axis])
        for other in range(count):
            borders[kept, other] = borders[other, kept] = borders[kept, other] + borders[taken, other]
            prices[taken, other] = prices[other, taken] = BARRED
        areas[taken], stale[kept] = 0, True


@callee
def _describe(
    mass: float, histogram: Float64, point: Float64, product: Float64, root: Float32, mean: Float32, covariance: Float32
) -> None:
    """Turn a group's sums into the roots of its mean histogram, its mean point and its covariance."""
    for index in range(len(histogram)):
        root[index] = np.sqrt(histogram[index] / mass)
    for a in range(AXES):
        mean[a] = point[a] / mass
        for b in range(AXES):
            covariance[a, b] = (product[a, b] - point[a] * point[b] / mass) / (mass + PRIOR_CELLS)
        covariance[a, a] += PRIOR_CELLS / (mass + PRIOR_CELLS) + RIDGE


@callee
def _measure(
    one: int,
    other: int,
    areas: Float64,
    total: float,
    border: float,
    hellinger: tuple[float, float],
    means: Float32,
    covariances: Float32,
    logs: Float64,
) -> None:
    """Write the logs of a pair's cues, in the order of EXPONENTS."""
    small, large = min(areas[one], areas[other]), max(areas[one], areas[other])
    joint, common = (small + large) / total, covariances[-1]
    for a in range(AXES):
        for b in range(AXES):
            common[a, b] = (covariances[one, a, b] + covariances[other, a, b]) / 2
    log_variance = _invert(common)
    logs[0] = np.log(small / total)
    logs[1] = np.log(large / total)
    logs[2] = joint
    logs[3] = joint * np.log((hellinger[0] + COLOUR_NOISE) / COLOUR_UNIT)
    logs[4] = np.log(hellinger[1] + TEXTURE_NOISE)
    logs[5] = np.log(_squared_distance(means[one], means[other]) + 1e-6)
    logs[6] = np.log(_quadratic_form(common, means[one], means[other]) + 1e-6)
    logs[7] = log_variance
    logs[8] = np.log(min(np.trace(covariances[one]), np.trace(covariances[other])))
    logs[9] = np.log(1 + border / np.sqrt(small))
    logs[10] = border > 0


@callee
def _invert(matrix: Float32) -> float:
    """Invert a covariance in place, by Gauss and Jordan. Return the mean log of its eigenvalues."""
    log_determinant = 0.0
    for a in range(AXES):
        pivot = max(matrix[a, a], RIDGE)  # only rounding could take it below the ridge
        log_determinant += np.log(pivot)
        matrix[a, a] = 1
        for b in range(AXES):
            matrix[a, b] /= pivot
        for row in range(AXES):
            if row != a:
                factor, matrix[row, a] = matrix[row, a], 0
                for b in range(AXES):
                    matrix[row, b] -= factor * matrix[a, b]
    return log_determinant / AXES


@callee
def _quadratic_form(matrix: Float32, x: Float32, y: Float32) -> np.float32:
    """Return (x - y)ᵀ matrix (x - y)."""
    total = np.float32(0)
    for a in range(AXES):
        for b in range(AXES):
            total += (x[a] - y[a]) * matrix[a, b] * (x[b] - y[b])
    return total


@callee
def _squared_distance(x: Float32, y: Float32) -> np.float32:
    total = np.float32(0)
    for index in range(len(x)):
        total += (x[index] - y[index]) ** 2
    return total


@callee
def _dot(x: Float64, y: Float64) -> float:
    total = 0.0
    for index in range(len(x)):
        total += x[index] * y[index]
    return total


@callee
def _add(sums: Float64, more: Float64) -> None:
    for index in range(len(sums)):
        sums[index] += more[index]
