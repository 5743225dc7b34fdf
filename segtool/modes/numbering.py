"""Canonical ids: dark classes before light ones, and in a tree the lighter part of each split takes the new id."""

import numpy as np

from segtool.data.arrays import Array, Int32, UInt8


def canonical_levels(areas: Array, totals: Array, ancestors: Int32 | None) -> UInt8:
    """Return (levels, leaves + 1) tables from a leaf as found, from 1, to its id at each level. PDC has one level.

    `areas` are those of the leaves, and `totals` their lightness summed over those areas.
    """
    ids: Array
    if ancestors is None:
        ids = np.argsort(np.argsort(totals / np.maximum(areas, 1e-9), kind="stable"))[None]
    else:
        ids = _number_splits(ancestors, areas, totals)
    return np.pad(ids + 1, ((0, 0), (1, 0))).astype(np.uint8)


def _number_splits(ancestors: Int32, areas: Array, totals: Array) -> Int32:
    ids = np.zeros_like(ancestors)
    for level in range(1, len(ancestors)):
        parents = np.empty(level + 1, np.intp)
        parents[ancestors[level]] = ids[level - 1]
        parts = np.flatnonzero(parents == np.bincount(parents).argmax())
        shades = np.bincount(ancestors[level], totals) / np.maximum(np.bincount(ancestors[level], areas), 1e-9)
        ids[level] = np.where(ancestors[level] == parts[shades[parts].argmax()], level, ids[level - 1])
    return ids
