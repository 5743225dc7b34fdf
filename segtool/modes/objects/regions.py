"""A tile's regions at every fineness, and the sites that are cut from them."""

import math
from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Bool, Float32, Int32
from segtool.data.features import Channels
from segtool.frozen import frozen
from segtool.modes.objects.basins import find_basins
from segtool.modes.objects.cells import sketch_tile
from segtool.modes.objects.edges import edge_strength
from segtool.modes.objects.graph import count_bins, measure_borders
from segtool.modes.objects.halos import join_halos
from segtool.modes.objects.merging import FLAT_PRICE, Merges, merge_regions
from segtool.settings.stages import SceneSettings

WIDEST_DISTANCE = 3.6  # the squared distance of two regions at opposite ends of every channel, however many there are
SITES_PER_CLASS = 1.5  # at least, so that the solver has a choice
OWN_SHARE = 0.1  # of a site's histogram; the rest is that of the region in which it lies


@frozen
class RegionTree:
    """A tile's basins, and the order in which they merge."""

    basins: Int32  # (rows, cols) of cells; -1 where there is no data
    counts: Float32  # (basins, channels, bins)
    touching: Int32  # (pairs, 2) basins
    merges: Merges
    regions: Int32  # (basins,): the region, from 0, in which each ends
    halos: Bool  # (basins,): those that are only the rim of their region


@frozen
class RegionSites:
    """The sites of some tiles, numbered through from 0."""

    uncut: int  # the number of regions from which they were cut
    maps: tuple[Int32, ...]  # for each tile, (rows, cols) of cells; -1 where there is no data
    frequencies: Float32  # (sites, channels, bins)
    areas: Float32  # (sites,), in cells
    adjacent: Int32  # (pairs, 2), each once


def channel_weights(channels: int, textures: int, texture_weight: float) -> Float32:
    """Weigh the colour channels and the `textures` that follow them, with a mean of 1."""
    weights = np.ones(channels, np.float32)
    if textures < channels:
        weights[channels - textures :] = texture_weight
    return weights / weights.mean()


def grow_regions(
    channels: Channels, spacing: int, textures: int, weights: Float32, settings: SceneSettings
) -> RegionTree:
    """Find the basins between a tile's edges, and merge them by their channels' mean bins."""
    sketch = sketch_tile(channels, spacing)
    edges = edge_strength(sketch, textures if weights[-1] > 0 else 0)
    basins = find_basins(edges, sketch.valid)
    counts, borders = count_bins(sketch, basins), measure_borders(basins, edges)
    areas = counts[:, 0].sum(1)
    means = counts @ np.linspace(0, 1, sketch.bins, endpoint=False, dtype=np.float32) / areas[:, None]
    points = means * np.sqrt(WIDEST_DISTANCE * weights / weights.sum())
    merges = merge_regions(borders, points, areas / areas.sum(), settings.stop_price, settings.least_regions)
    regions, halos = merges.owners(np.inf), np.zeros(len(areas), np.bool_)
    if settings.join_halos:
        totals = [np.bincount(basins.ravel() + 1, plane.ravel())[1:] for plane in sketch.colour]
        regions, halos = join_halos(regions, np.stack(totals, axis=1) / areas[:, None], areas, borders)
    return RegionTree(basins, counts, borders.pairs, merges, regions, halos)


def cut_sites(trees: Sequence[RegionTree], classes: int, as_windows: bool) -> RegionSites:
    """Take the merged regions as sites, and cut them into smaller ones if they are too few for the classes.

    As in both papers, a site's histogram is counted in a window that is larger than the site: with `as_windows` that is
    the uncut region. So the classes part whole regions before they part any region's pieces.
    """
    prices = np.sort(np.concatenate([tree.merges.prices for tree in trees]))
    basins = sum(tree.merges.regions for tree in trees)
    undone = prices[max(0, basins - math.ceil(SITES_PER_CLASS * classes)) :]
    cut_price = max(FLAT_PRICE, undone.min(initial=np.inf))
    maps, frequencies, areas, adjacent, first = [], [], [], [], 0
    for tree in trees:
        sites, regions = tree.merges.owners(cut_price), tree.regions
        counts = _totals(tree.counts, sites)
        own = window = _normalised(counts)
        if as_windows:
            members = np.unique(sites, return_index=True)[1]  # a basin of each site
            window = _normalised(_totals(tree.counts, regions))[regions[members]]
            own = np.where(tree.halos[members, None, None], window, own)
        maps.append(np.append(first + sites, np.int32(-1))[tree.basins])
        frequencies.append(window + np.float32(OWN_SHARE) * (own - window))
        areas.append(counts[:, 0].sum(1))
        adjacent.append(first + _distinct_pairs(sites[tree.touching], len(counts)))
        first += len(counts)
    uncut = sum(int(tree.regions.max()) + 1 for tree in trees)
    return RegionSites(uncut, tuple(maps), *map(np.concatenate, (frequencies, areas, adjacent)))


def _totals(counts: Float32, groups: Int32) -> Float32:
    order = np.argsort(groups, kind="stable")
    return np.add.reduceat(counts[order], np.flatnonzero(np.diff(groups[order], prepend=-1)))


def _normalised(counts: Float32) -> Float32:
    return counts / counts.sum(2, keepdims=True)


def _distinct_pairs(pairs: Int32, count: int) -> Int32:
    low, high = np.sort(pairs[pairs[:, 0] != pairs[:, 1]]).T.astype(np.int64)
    return np.column_stack(np.divmod(sorted(set((low * count + high).tolist())), count)).astype(np.int32)
