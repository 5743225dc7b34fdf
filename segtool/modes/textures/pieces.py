"""Cutting classes into their connected pieces, since a class of the solver may hold bits of two like textures."""

import numpy as np

from segtool.data.arrays import UInt8
from segtool.labelmaps.regions import find_regions

LEAST_SHARE = 0.004  # a piece with less of the area is too small to be judged alone
MOST_PIECES = 255  # labels are bytes


def split_pieces(labels: UInt8) -> UInt8:
    """Make a class of each large piece. The small pieces of a class stay together."""
    regions = find_regions([labels])
    sizes = regions.sizes * (regions.labels > 0)
    largest = np.argsort(-sizes, kind="stable")[: MOST_PIECES - int(labels.max())]
    large = largest[sizes[largest] >= LEAST_SHARE * sizes.sum()]
    groups = regions.labels.astype(np.int64)
    groups[large] = MOST_PIECES + 1 + large
    ids = np.cumsum(np.bincount(np.r_[0, groups]) > 0)[groups] - 1
    return next(regions.paint([labels], ids.astype(np.uint8)))
