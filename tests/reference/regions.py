"""Regions and their borders, pixel by pixel."""

from collections import Counter

import numpy as np
from scipy import ndimage


def region_map(labels):
    """Number the 8-connected regions from 0, in the order of their first pixels."""
    ids = np.zeros(labels.shape, int)
    for label in np.unique(labels):
        found = ndimage.label(labels == label, np.ones((3,) * labels.ndim))[0]
        ids[found > 0] = found[found > 0] + ids.max()
    _, first, inverse = np.unique(ids, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse].reshape(labels.shape)


def borders(ids):
    """Return the pixel sides that each pair of touching regions shares; 0 if they meet only at corners."""
    lengths = Counter()
    for y, x in np.ndindex(ids.shape):
        for dy, dx, length in ((0, 1, 1), (1, 0, 1), (1, 1, 0), (1, -1, 0)):
            if y + dy < ids.shape[0] and 0 <= x + dx < ids.shape[1] and ids[y, x] != ids[y + dy, x + dx]:
                lengths[tuple(sorted((ids[y, x], ids[y + dy, x + dx])))] += length
    return dict(lengths)


def absorb_small(labels, min_size):
    """In rounds of a doubling limit, give each smaller region the label with which it has the longest border."""
    labels, limit = labels.copy(), 1
    while limit < min_size:
        limit, before = min(2 * limit, min_size), region_map(labels)
        sizes_before = np.bincount(before.ravel())
        for mover in np.argsort(sizes_before, kind="stable"):
            if sizes_before[mover] >= limit:
                break
            ids = region_map(labels)
            sizes, own = np.bincount(ids.ravel()), ids[before == mover][0]
            offers = {}
            for pair, length in borders(ids).items():
                label = labels[ids == sum(pair) - own][0] if own in pair else 0
                if label:
                    so_far, largest = offers.get(label, (0, 0))
                    offers[label] = so_far + length, max(largest, sizes[sum(pair) - own])
            if offers and sizes[own] < limit and labels[ids == own][0]:
                labels[ids == own] = max(sorted(offers), key=offers.get)
    return labels


def blobs(seed, shape, classes, smoothing=1.0):
    """Return a random map of labels from 0, whose regions grow with `smoothing`."""
    noise = np.random.default_rng(seed).random((classes, *shape))
    return ndimage.gaussian_filter(noise, (0, smoothing, smoothing)).argmax(axis=0).astype(np.uint8)


def strips(array, rows):
    return [array[top : top + rows] for top in range(0, len(array), rows)]
