"""Joining the solver's many classes, the cheapest pair first, whether they touch or not.

The price of a pair is a product of powers of the cues below. A texture that drifts falls into pieces that lie along a
direction in which each of them varies too, and that touch along a ragged line. Two textures differ where neither does.
"""

from typing import Any

import numpy as np

from segtool.data.arrays import Bool, Float32, Float64, Int32
from segtool.frozen import frozen
from segtool.modes.textures.summaries import AXES, Summaries
from segtool.numerics.compiler import callee, kernel

# What is known of a pair, which has a smaller and a larger group. The exponents are in calibration.json.
CUES = (
    "smaller share",  # of the area
    "larger share",
    "joint share",  # e to the power of both together, so that a dominant class can still take in its last parts
    "contact",  # 1 + the common border over the root of the smaller area
    "touching",  # e if they touch at all
    "thinness",  # how far the smaller one's mean width falls short of THIN, like that of a strip along a border
    "distance from smaller",  # squared, between the mean points, in that group's own covariance: Mahalanobis's
    "distance from larger",
    "smaller variance",  # the geometric mean of that covariance's eigenvalues
    "larger variance",
    "variance along gap",  # of both, in the direction from one mean to the other
    "texture distance",  # the squared Hellinger distance of the mean histograms, per channel
    "texture distance by share",  # to the power of the pair's share: a texture may drift, but not over half an image
    "colour distance by share",
    "colour overlap",  # Bhattacharyya's, in the colour channel that has least: a small class of its own colour stays
)
PRIOR_CELLS = 20  # each class's covariance is drawn towards 1, as if by so many more cells
RIDGE = np.float32(0.1)  # and this is added to it
COLOUR_NOISE, TEXTURE_NOISE = 0.01, 0.002  # added to the Hellinger distances
TYPICAL_DISTANCE = 0.03  # the unit of the Hellinger distances
SAME_LOOK = 1e-7  # classes whose histograms are closer than this are one
LEAST_OVERLAP = 0.03  # added to each
THIN = 3.5  # cells; the filters spread an edge over nearly this width
TINY = 1e-6  # keeps the log of a distance finite
FREE, BARRED = -1e3, 1e3  # log prices below and above any other


@frozen
class Merges:
    """A tree over the classes. Its last level has joined those that look the same, and no others."""

    ancestors: Int32  # (levels, classes): [k - 1] holds each class's group, from 0, when k are left
    cues: Float64  # (levels - 1, cues): [k - 1] holds the logs that priced the merge from k + 1 groups to k
    prices: Float64  # (levels - 1,): the log prices of those merges
    area: float  # of all classes, in cells


class Merger:
    """Groups of classes in the course of merging. A group goes by the index of its first class."""

    def __init__(self, summaries: Summaries, colours: int, exponents: Float64) -> None:
        """The first `colours` channels describe colour, and there is an exponent for each of the CUES."""
        count, _, bins = summaries.histograms.shape
        if exponents.shape != (len(CUES),):  # the kernel checks no bounds
            raise ValueError(f"each of the {len(CUES)} cues needs an exponent")
        self.left, self.area = count, float(summaries.areas.sum())
        self.groups = np.tile(np.arange(count, dtype=np.int32), (count, 1))  # [k - 1, class], when k are left
        self.cues = np.empty((count, count, len(CUES)))  # logs, at [i, j] for groups j < i
        self.prices = np.full((count, count), BARRED)  # likewise
        self._paid = np.zeros((count - 1, 1 + len(CUES)))  # [k - 1]: the price and the cues of the merge that left k
        histograms = summaries.histograms.reshape(count, -1)
        sums = summaries.areas, summaries.masses, histograms, summaries.points, summaries.products, summaries.borders
        shapes = histograms.shape, (count, AXES), (count, AXES, AXES), (count, AXES, AXES), count, count
        self._state: tuple[Any, ...] = (
            *(part.copy() for part in sums),
            *(np.empty(shape, np.float32) for shape in shapes),
            np.ones(count, np.bool_),
            *(self.groups, self.cues, self.prices, self._paid, exponents, colours, bins),
        )

    def merge_until(self, left: int) -> Int32:
        """Join the cheapest pair until at most so many groups are left. Return each class's group."""
        wanted = min(self.left, max(left, 1))
        _merge(self.left, wanted, *self._state)
        self.left = wanted
        return self.groups[self.left - 1]

    def tree(self) -> Merges:
        """Join all that is left, and return every merge."""
        self.merge_until(1)
        depth = len(self.groups) - np.count_nonzero(self._paid[:, 0] == FREE)
        groups, paid = self.groups[:depth], self._paid[: depth - 1]
        numbers = np.cumsum(groups == np.arange(groups.shape[1]), axis=1, dtype=np.int32) - 1
        return Merges(np.take_along_axis(numbers, groups, axis=1), paid[:, 1:], paid[:, 0], self.area)


@kernel(
    "void(i8, i8, f8[::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[:, :, ::1], f8[:, ::1], "
    "f4[:, ::1], f4[:, ::1], f4[:, :, ::1], f4[:, :, ::1], f4[::1], f4[::1], "
    "b1[::1], i4[:, ::1], f8[:, :, ::1], f8[:, ::1], f8[:, ::1], f8[::1], i8, i8)"
)
def _merge(
    left: int,  # groups
    wanted: int,
    areas: Float64,  # 0 for a group that another has taken
    masses: Float64,  # these five are the other sums of `Summaries`
    histograms: Float64,
    points: Float64,
    products: Float64,
    borders: Float64,
    roots: Float32,  # these six describe each group, and follow from its sums
    means: Float32,
    covariances: Float32,
    precisions: Float32,
    log_variances: Float32,
    widths: Float32,
    stale: Bool,  # the groups that are still to be described and priced
    groups: Int32,
    cues: Float64,
    prices: Float64,
    paid: Float64,
    exponents: Float64,
    colours: int,
    bins: int,
) -> None:
    count, total = len(areas), areas.sum()
    colour_bins, textures = colours * bins, roots.shape[1] // bins - colours

    def describe(group: int) -> None:
        mass = masses[group]
        for index in range(roots.shape[1]):
            roots[group, index] = np.sqrt(histograms[group, index] / mass)
        for a in range(AXES):
            means[group, a] = points[group, a] / mass
            for b in range(AXES):
                scatter = products[group, a, b] - points[group, a] * points[group, b] / mass
                covariance = (scatter + PRIOR_CELLS * (a == b)) / (mass + PRIOR_CELLS) + RIDGE * (a == b)
                covariances[group, a, b] = precisions[group, a, b] = covariance
        log_variances[group] = _invert(precisions[group])
        widths[group] = 2 * areas[group] / max(borders[group].sum(), 1)

    def price(small: int, large: int, logs: Float64) -> float:
        colour = widest = np.float32(0)
        for first in range(0, colour_bins, bins):
            distance = _squared_distance(roots[small, first : first + bins], roots[large, first : first + bins])
            colour, widest = colour + distance, max(widest, distance)
        texture = _squared_distance(roots[small, colour_bins:], roots[large, colour_bins:])
        x, y, share = means[small], means[large], (areas[small] + areas[large]) / total
        along = _quadratic_form(covariances[small], x, y) + _quadratic_form(covariances[large], x, y)
        logs[0] = np.log(areas[small] / total)
        logs[1] = np.log(areas[large] / total)
        logs[2] = share
        logs[3] = np.log(1 + borders[small, large] / np.sqrt(areas[small]))
        logs[4] = borders[small, large] > 0
        logs[5] = max(np.log(THIN / widths[small]), 0)
        logs[6] = np.log(_quadratic_form(precisions[small], x, y) + TINY)
        logs[7] = np.log(_quadratic_form(precisions[large], x, y) + TINY)
        logs[8] = log_variances[small]
        logs[9] = log_variances[large]
        logs[10] = np.log((along + TINY) / (_squared_distance(x, y) + TINY))
        logs[11] = np.log((texture / max(textures, 1) + TEXTURE_NOISE) / TYPICAL_DISTANCE)
        logs[12] = share * logs[11]
        logs[13] = share * np.log((colour / max(colours, 1) + COLOUR_NOISE) / TYPICAL_DISTANCE)
        logs[14] = np.log(1 - widest / 2 + LEAST_OVERLAP)
        return FREE if colour + texture < SAME_LOOK else _dot(logs, exponents)

    def join(kept: int, taken: int) -> None:
        areas[kept], areas[taken] = areas[kept] + areas[taken], 0
        masses[kept] += masses[taken]
        _add(histograms[kept], histograms[taken])
        _add(points[kept], points[taken])
        for axis in range(AXES):
            _add(products[kept, axis], products[taken, axis])
        for other in range(count):
            borders[kept, other] = borders[other, kept] = borders[kept, other] + borders[taken, other]
            borders[other, taken], prices[taken, other], prices[other, taken] = 0, BARRED, BARRED
        borders[kept, kept] = 0

    while True:
        for one in range(count):
            if stale[one]:
                describe(one)
                for other in range(count):
                    if areas[other] > 0 and not stale[other]:
                        i, j = max(one, other), min(one, other)
                        small, large = (i, j) if areas[i] < areas[j] else (j, i)
                        prices[i, j] = price(small, large, cues[i, j])
                stale[one] = False
        if left <= wanted:
            return
        taken, kept = divmod(int(prices.argmin()), count)
        left -= 1
        paid[left - 1, 0] = prices[taken, kept]
        _add(paid[left - 1, 1:], cues[taken, kept])
        for member in range(count):
            groups[left - 1, member] = kept if groups[left, member] == taken else groups[left, member]
        join(kept, taken)
        stale[kept] = True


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
