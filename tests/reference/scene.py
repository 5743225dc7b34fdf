"""The steps for photographs, written literally, and pictures to try them on."""

from collections import Counter, defaultdict

import cv2
import numpy as np

from segtool.data.raster import Tile
from segtool.features.channels import describe
from segtool.settings.features import FeatureSettings

PALETTE = np.uint8([[235, 235, 235], [200, 30, 30], [30, 60, 200], [20, 160, 60]])


def as_tile(pixels, valid=None):
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    return Tile(pixels, valid, 255.0, pixels.shape[2] == 3)


def channels_of(pixels, valid=None):
    return describe([as_tile(pixels, valid)], FeatureSettings(differences=False)).tiles[0]


def shapes(rows=151, cols=201):
    """A ground (0), two discs apart (1), a box (2) and a triangle (3)."""
    truth = np.zeros((rows, cols), np.uint8)
    cv2.circle(truth, (40, 40), 25, 1, -1)
    cv2.circle(truth, (165, 115), 18, 1, -1)
    cv2.rectangle(truth, (101, 14), (180, 71), 2, -1)
    return cv2.fillPoly(truth, [np.int32([[20, 140], [120, 130], [70, 80]])], 3)


def noisy(pixels, deviation=4, seed=0):
    return np.clip(pixels + np.random.default_rng(seed).normal(0, deviation, pixels.shape), 0, 255).astype(np.uint8)


def sink(relief, row, col):
    """Walk downhill from a cell; of equally low ones take the first in reading order."""
    around = [(row - 1, col), (row, col - 1), (row, col), (row, col + 1), (row + 1, col)]
    inside = [(y, x) for y, x in around if 0 <= y < relief.shape[0] and 0 <= x < relief.shape[1]]
    lowest = min(inside, key=lambda cell: relief[cell])
    return lowest if lowest == (row, col) else sink(relief, *lowest)


def borders(regions, edges):
    """Map each pair of touching regions to the edge strengths along their border."""
    found = defaultdict(list)
    for here in np.ndindex(regions.shape):
        for there in ((here[0] + 1, here[1]), (here[0], here[1] + 1)):
            if there[0] < regions.shape[0] and there[1] < regions.shape[1]:
                low, high = sorted((int(regions[here]), int(regions[there])))
                if 0 <= low < high:
                    found[low, high].append(max(edges[here], edges[there]))
    return found


def merges(regions, edges, values, least_distance):
    """Yield each merge's price and the regions after it, measuring everything anew from (rows, cols, n) values."""
    regions = regions.copy()
    while found := borders(regions, edges):
        prices = {}
        for pair, strengths in found.items():
            a, b = ((regions == region).sum() / (regions >= 0).sum() for region in pair)
            one, other = (values[regions == region].mean(0) for region in pair)
            outline = min(sum(len(cells) for ends, cells in found.items() if region in ends) for region in pair)
            distance = ((one - other) ** 2).sum() + least_distance
            prices[pair] = distance * np.mean(strengths) ** 2 * np.sqrt(a * b / (a + b) * outline / len(strengths))
        kept, taken = min(prices, key=prices.get)
        regions[regions == taken] = kept
        yield prices[kept, taken], regions.copy()


def vote(colours, cells, y, x, reach, likeness):
    """The label of a pixel of (rows, cols, planes) colours, from cells of 2 × 2."""
    means = colours.reshape(cells.shape[0], 2, cells.shape[1], 2, -1).mean((1, 3))
    alike, votes = likeness**2 * means[cells > 0].var(0).sum(), Counter()
    for (row, col), label in np.ndenumerate(cells):
        if label and abs(row - y // 2) <= reach and abs(col - x // 2) <= reach:
            nearness = np.prod(reach + 0.5 - np.abs([(y - 0.5) / 2 - row, (x - 0.5) / 2 - col]))
            votes[label] += nearness / (alike + ((colours[y, x] - means[row, col]) ** 2).sum()) ** 2
    return max(votes, key=votes.get)
