"""Small regions join the neighbour with which they share the longest border."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.data.labels import LabelMaps
from segtool.labelmaps.regions import Regions, find_regions, join_alike

OVERRULED = np.uint8(1)  # the confidence of a pixel whose class was changed; 0 means no data


def absorb_small_classes(strips: Iterable[LabelMaps], min_size: int, leaf_classes: UInt8) -> Iterator[LabelMaps]:
    """Remove small regions of the classes from strips that can be read several times.

    A pixel that changes class takes some leaf of its new class, for `absorb_small_leaves` to put right.
    """
    regions = find_regions((maps.labels for maps in strips), with_borders=True)
    chosen = _absorb(regions, min_size, families=np.arange(256) > 0)
    some_leaf = np.zeros(256, np.uint8)
    some_leaf[leaf_classes] = np.arange(len(leaf_classes))
    for maps, labels in zip(strips, regions.paint((maps.labels for maps in strips), chosen), strict=True):
        kept = labels == maps.labels
        leaves = None if maps.leaves is None else np.where(kept, maps.leaves, some_leaf[labels])
        yield LabelMaps(labels, leaves, None if maps.confidence is None else np.where(kept, maps.confidence, OVERRULED))


def absorb_small_leaves(strips: Iterable[LabelMaps], min_size: int, leaf_classes: UInt8) -> Iterator[LabelMaps]:
    """Remove small regions of the leaves, each within its class. Then no level has a small one, and all nest."""
    regions = find_regions((maps.finest for maps in strips), with_borders=True)
    chosen = _absorb(regions, min_size, families=leaf_classes)
    for maps, leaves in zip(strips, regions.paint((maps.finest for maps in strips), chosen), strict=True):
        yield replace(maps, leaves=leaves)


def _absorb(regions: Regions, min_size: int, families: Array) -> UInt8:
    """Return each region's label once no small one has a neighbour left whose label is of the same family."""
    one, other = families[regions.labels[regions.borders[:2]]]
    regions = replace(regions, borders=regions.borders[:, one == other], of_piece=np.arange(len(regions.labels)))
    while True:
        rank = np.argsort(np.argsort(regions.sizes, kind="stable"))
        one, other, length = regions.borders
        small, large = np.where(rank[one] < rank[other], (one, other), (other, one))
        offers = np.flatnonzero(regions.sizes[small] < min_size)
        if not len(offers):
            return regions.labels[regions.of_piece]
        offers = offers[np.lexsort((-rank[large[offers]], -length[offers], small[offers]))]
        movers, best = np.unique(small[offers], return_index=True)
        targets = large[offers[best]]
        ready = ~np.isin(movers, targets, kind="table")  # one that is about to grow waits: it may get large enough
        labels = regions.labels.copy()
        labels[movers[ready]] = labels[targets[ready]]
        regions = join_alike(replace(regions, labels=labels))
