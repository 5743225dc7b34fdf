"""Regions that are only the blur, ringing or filter response of a strong edge beside them."""

import numpy as np

from segtool.data.arrays import Bool, Float32, Int32
from segtool.modes.objects.graph import Borders

WIDEST = 12  # cells, of a halo
BLUR = 1.5  # cells of an edge's full contrast, which its blur and ringing may spread over the halo's width
LARGER = 10  # the region to which a halo belongs has at least this many times its area
NEARER = 0.5  # a halo's colour is at most this share of the way from the region that it belongs to


def join_halos(regions: Int32, colours: Float32, areas: Float32, borders: Borders) -> tuple[Int32, Bool]:
    """Return each basin's region, from 0, after the halos have joined their hosts, and whether it is in a halo.

    `regions`, the mean `colours` and the `areas` are those of the basins. A halo lies in a narrow strip along an edge,
    and has nearly the colour of a larger region on its other side.
    """
    count = int(regions.max()) + 1
    sizes = np.bincount(regions, areas, count)
    means = np.stack([np.bincount(regions, plane * areas, count) for plane in colours.T], axis=1) / sizes[:, None]
    # Each border once from either side.
    ends = np.concatenate([regions[borders.pairs], regions[borders.pairs[:, ::-1]]]).astype(np.int64)
    crossing = ends[:, 0] != ends[:, 1]
    pairs, which = np.unique(ends[crossing] @ (count, 1), return_inverse=True)
    lengths, (own, other) = (
        np.bincount(which, np.tile(borders.lengths, 2)[crossing], len(pairs)),
        np.divmod(pairs, count),
    )

    gaps = np.where(sizes[other] > LARGER * sizes[own], np.linalg.norm(means[own] - means[other], axis=1), np.inf)
    hosts, host_gaps = np.arange(count), np.full(count, np.inf)
    nearest_last = np.argsort(-gaps, kind="stable")
    hosts[own[nearest_last]], host_gaps[own[nearest_last]] = other[nearest_last], gaps[nearest_last]

    contrasts = np.linalg.norm(means[hosts[own]] - means[other], axis=1)
    strong = host_gaps[own] < NEARER * contrasts
    along, carried = (np.bincount(own[strong], each[strong], count) for each in (lengths, lengths * contrasts))
    is_halo = (sizes < WIDEST * along) & (sizes * host_gaps < BLUR * carried)
    owners = np.where(is_halo, hosts, np.arange(count))
    while not np.array_equal(owners, further := owners[owners]):  # hosts are larger, so there is no cycle
        owners = further
    return np.unique(owners, return_inverse=True)[1].astype(np.int32)[regions], is_halo[regions]
