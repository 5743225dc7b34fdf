"""Joining the solver's many classes, the cheapest pair first, whether they touch or not.

The price of a pair is a product of powers of the cues below. A texture that drifts falls into pieces that lie along a
direction in which each of them varies too, and that touch along a ragged line. Two textures differ where neither does.
"""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Float32, Float64, Int32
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
# The columns of a class's sums. Its lane has the same rows, with means for sums and the roots of the frequencies.
AREA, MASS, POINT, PRODUCT, HISTOGRAM = 0, 1, 2, 2 + AXES, 2 + AXES + AXES**2
# The rows of what is measured between one class and each other.
COLOUR, TEXTURE, DISTANCE, SEPARATION, INVERSE_VOLUME, VARIANCE = range(6)


@dataclass(frozen=True)
class Merges:
    """A tree over the classes. Its last level has joined those that look the same, and no others."""

    ancestors: Int32  # (levels, classes): [k - 1] holds each class's group, from 0, when k are left
    cues: Float64  # (levels - 1, cues): [k - 1] holds the logs that priced the merge from k + 1 groups to k
    area: float  # of all classes, in cells


def merge_classes(summaries: Summaries, colours: int, bins: int) -> Merges:
    """Join the classes until one is left. The first `colours` channels describe colour."""
    count = len(summaries.areas)
    parts = summaries.areas, summaries.masses, summaries.points, summaries.products, summaries.histograms
    sums = np.ascontiguousarray(np.hstack([part.reshape(count, -1) for part in parts]))
    steps, lanes = np.empty((count - 1, 3 + len(EXPONENTS))), np.empty((sums.shape[1], count), np.float32)
    work = np.empty((AXES + 2, AXES, count), np.float32)
    prices, exponents = np.full((count, count), BARRED), np.array(list(EXPONENTS.values()))
    cues = np.empty((count, count, len(EXPONENTS)))
    _merge(sums, summaries.borders.copy(), colours, bins, exponents, lanes, work, cues, prices, steps)
    owners = np.tile(np.arange(count), (count, 1))
    for left, (kept, taken) in enumerate(steps[::-1, :2].astype(int).tolist(), 1):
        owners[:left, taken] = owners[:left, kept]
    groups = np.take_along_axis(np.cumsum(owners == np.arange(count), axis=1, dtype=np.int32) - 1, owners, axis=1)
    depth = count - np.count_nonzero(steps[:, 2] == FREE)
    return Merges(groups[:depth], steps[::-1, 3:][: depth - 1], float(summaries.areas.sum()))


@kernel("void(f8[:,::1], f8[:,::1], i8, i8, f8[::1], f4[:,::1], f4[:,:,::1], f8[:,:,::1], f8[:,::1], f8[:,::1])")
def _merge(
    sums: Float64,
    borders: Float64,
    colours: int,
    bins: int,
    exponents: Float64,
    lanes: Float32,
    work: Float32,
    cues: Float64,  # [i, j] for j < i
    prices: Float64,  # likewise
    steps: Float64,  # for each merge: the class that is kept, the one that it takes, the price, its cues
) -> None:
    count, total, kept = len(sums), 0.0, 0
    for one in range(count):
        total += sums[one, AREA]
    for turn in range(2 * count - 1):  # first each class is priced against those before it, then each new union
        one, others = turn, turn + 1
        if turn >= count:
            kept, taken = 0, 0
            for i in range(count):
                for j in range(i):
                    if prices[i, j] < prices[taken, kept]:
                        kept, taken = j, i
            step, one, others = steps[turn - count], kept, count
            step[0], step[1], step[2] = kept, taken, prices[taken, kept]
            for cue in range(len(exponents)):
                step[3 + cue] = cues[taken, kept, cue]
            for column in range(sums.shape[1]):
                sums[kept, column] += sums[taken, column]
            sums[taken, AREA] = 0
            for other in range(count):
                borders[kept, other] = borders[other, kept] = borders[kept, other] + borders[taken, other]
                prices[taken, other] = prices[other, taken] = BARRED
        _fill_lane(sums[one], lanes, one)
        _compare(lanes, one, others, colours * bins, work)
        for other in range(others):
            if other != one and sums[other, AREA] > 0:
                small, large = min(sums[one, AREA], sums[other, AREA]), max(sums[one, AREA], sums[other, AREA])
                found, border = work[AXES + 1], borders[one, other]
                textures = (len(lanes) - HISTOGRAM) // bins - colours
                logs, joint = cues[max(one, other), min(one, other)], (small + large) / total
                logs[0], logs[1], logs[2] = np.log(small / total), np.log(large / total), joint
                logs[3] = joint * np.log((found[COLOUR, other] / max(colours, 1) + COLOUR_NOISE) / COLOUR_UNIT)
                logs[4] = np.log(found[TEXTURE, other] / max(textures, 1) + TEXTURE_NOISE)
                logs[5], logs[6] = np.log(found[DISTANCE, other] + 1e-6), np.log(found[SEPARATION, other] + 1e-6)
                logs[7] = -2 * np.log(found[INVERSE_VOLUME, other] + 1e-37) / AXES
                logs[8] = np.log(min(found[VARIANCE, one], found[VARIANCE, other]))
                logs[9], logs[10] = np.log(1 + border / np.sqrt(small)), border > 0
                price = 0.0
                for cue in range(len(exponents)):
                    price += exponents[cue] * logs[cue]
                same = found[COLOUR, other] + found[TEXTURE, other] < SAME_LOOK
                prices[max(one, other), min(one, other)] = FREE if same else price


@callee
def _fill_lane(sums: Float64, lanes: Float32, one: int) -> None:
    mass = sums[MASS]
    for row in range(HISTOGRAM, len(sums)):
        lanes[row, one] = np.sqrt(sums[row] / mass)
    for a in range(AXES):
        lanes[POINT + a, one] = sums[POINT + a] / mass
        for b in range(a + 1):
            scatter = sums[PRODUCT + a * AXES + b] - sums[POINT + a] * sums[POINT + b] / mass
            lanes[PRODUCT + a * AXES + b, one] = (scatter + PRIOR_CELLS * (a == b)) / (mass + PRIOR_CELLS)
        lanes[PRODUCT + a * AXES + a, one] += RIDGE


@callee
def _compare(lanes: Float32, one: int, others: int, colour_bins: int, work: Float32) -> None:
    """Measure one class against many, whose index comes last so that vector instructions take several at once.

    The Cholesky factor of each pair's mean covariance goes into `work`, with its diagonal inverted. One more row, made
    in the same way from the gap between their means, is that gap in units of the covariance.
    """
    found = work[AXES + 1]
    for row in range(VARIANCE + 1):
        for j in range(others):
            found[row, j] = row == INVERSE_VOLUME
    for row in range(HISTOGRAM, len(lanes)):
        distances, own = found[COLOUR if row < HISTOGRAM + colour_bins else TEXTURE], lanes[row, one]
        for j in range(others):
            distances[j] += (lanes[row, j] - own) ** 2
    for a in range(AXES + 1):
        for b in range(min(a + 1, AXES)):
            entry, given = work[a, b], lanes[PRODUCT + a * AXES + b if a < AXES else POINT + b]
            own = given[one]
            if a < AXES:
                for j in range(others):
                    entry[j] = (given[j] + own) * np.float32(0.5)
            else:
                for j in range(others):
                    entry[j] = given[j] - own
                    found[DISTANCE, j] += entry[j] ** 2
            for c in range(b):
                left, right = work[a, c], work[b, c]
                for j in range(others):
                    entry[j] -= left[j] * right[j]
            if a == b:
                for j in range(others):  # only rounding could take a pivot below the ridge
                    entry[j] = np.float32(1) / np.sqrt(max(entry[j], RIDGE))
                    found[INVERSE_VOLUME, j] *= entry[j]
                    found[VARIANCE, j] += given[j]
            else:
                for j in range(others):
                    entry[j] *= work[b, b, j]
    for b in range(AXES):
        for j in range(others):
            found[SEPARATION, j] += work[AXES, b, j] ** 2
