"""The measures of agreement, by their definitions, pixel by pixel and pair by pair."""

from itertools import combinations, permutations
from math import log2

import numpy as np


def error(labels, truth):
    ids, classes = list(np.unique(labels)), np.unique(truth)
    ids += [None] * (len(classes) - len(ids))
    matchings = (zip(order, classes, strict=True) for order in permutations(ids, len(classes)))
    return 1 - max(sum(np.sum((labels == a) & (truth == b)) for a, b in pairs) for pairs in matchings) / labels.size


def pair_counts(labels, truth):
    """[together in the labels, together in the truth]"""
    counts = np.zeros((2, 2))
    for i, j in combinations(range(labels.size), 2):
        counts[int(labels.flat[i] == labels.flat[j]), int(truth.flat[i] == truth.flat[j])] += 1
    return counts


def rand(labels, truth):
    counts = pair_counts(labels, truth)
    return np.trace(counts) / counts.sum()


def adjusted_rand(labels, truth):
    (d, c), (b, a) = pair_counts(labels, truth)
    return 1 if b == c == 0 else 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d))


def variation_of_information(labels, truth):
    total = 0
    for a, b in zip(labels.flat, truth.flat, strict=True):
        both = np.sum((labels == a) & (truth == b))
        total -= log2(both / np.sum(labels == a)) + log2(both / np.sum(truth == b))
    return total / labels.size


def covering(labels, truth):
    def best_iou(region):
        return max(np.sum(region & (labels == a)) / np.sum(region | (labels == a)) for a in np.unique(labels))

    return sum(np.mean(truth == b) * best_iou(truth == b) for b in np.unique(truth))
