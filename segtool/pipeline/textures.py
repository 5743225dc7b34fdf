"""Fitting and labelling where the sites lie on a lattice: textures, micrographs, aerial scenes, and both papers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Int32, UInt8
from segtool.data.classes import Classes
from segtool.data.features import Channels
from segtool.data.labels import LabelMaps, Wanted
from segtool.data.model import Discriminant, Method, Model, Start
from segtool.data.progress import Progress
from segtool.data.sites import Binning
from segtool.features.channels import channel_windows
from segtool.features.histograms import count_cells, window_histograms
from segtool.features.sites import join_cells, lattice_sites
from segtool.hier.validation import stable_levels
from segtool.pipeline.solving import leaves_wanted, solve
from segtool.refine.borders import place_borders
from segtool.refine.discriminant import class_scores, fit_discriminant
from segtool.refine.lattice import best_classes, repeat
from segtool.refine.merging import likely_counts, merge_classes
from segtool.refine.prior import settle, sharpen
from segtool.settings.root import Settings

GAP = 4


def fit_lattice(
    tiles: Sequence[Channels],
    binning: Binning,
    method: Method,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Classes:
    """Anneal, sharpen and merge."""
    refine, wanted = settings.refine, leaves_wanted(method, settings)
    if method == "pdc" and settings.k == "auto" and not refine.merge:
        merged = fit_lattice(
            tiles, binning, method, replace(settings, refine=replace(refine, merge=True)), rng, progress
        )
        found = fit_lattice(tiles, binning, method, replace(settings, k=len(merged.classes.offsets)), rng, progress)
        return replace(found, runners_up=merged.runners_up)
    cells, places = join_cells([count_cells(tile, settings.sites.spacing) for tile in tiles], GAP)
    windows = channel_windows(len(binning.edges), settings.features, settings.sites)
    sites = lattice_sites(cells, windows, 2 if refine.merge and cells.cover.sum() > 1600 else 1, binning)
    count = min(255, max(32, 2 * wanted)) if refine.merge else wanted
    solved = solve(sites.histograms, sites.adjacent, count, method, settings, rng, progress)
    leaves, ancestors = sites.spread(solved.solution.labels, cells), solved.solution.ancestors
    if refine.prior:
        for _ in range(2):
            leaves = sharpen(cells, leaves, 10, wanted)
    counts: Sequence[int] = [int(leaves.max())]
    if refine.merge:
        merges = merge_classes(cells, leaves)
        ancestors, counts = merges.ancestors, likely_counts(merges)
    if ancestors is not None and len(ancestors) > wanted and method == "hier":
        leaves, ancestors = _level(leaves, ancestors, wanted), _pruned(ancestors, wanted)
    costs = None if ancestors is None else solved.costs(sites.gather(leaves), ancestors)
    if costs is not None and not refine.merge:
        counts = [level.k for level in stable_levels(costs)]
    k = min(counts[0] if settings.k == "auto" else settings.k, int(leaves.max()))
    labels = leaves if ancestors is None else _level(leaves, ancestors, k)
    if method == "pdc":
        leaves = labels
    as_published = method == "pdc" and not (refine.prior or refine.merge or refine.borders)
    solution = solved.solution
    return Classes(
        maps=tuple(leaves[place] for place in places),
        spacing=cells.spacing,
        classes=Discriminant(solution.table, solution.offsets) if as_published else fit_discriminant(cells, labels),
        leaves=fit_discriminant(cells, leaves) if method == "hier" else None,
        ancestors=ancestors if method == "hier" else None,
        costs=costs,
        runners_up=tuple(count for count in counts if count != k)[:3],
        sites=sites.histograms,
        site_leaves=sites.gather(leaves),
        solution=solution,
    )


def _level(leaves: UInt8, ancestors: Int32, k: int) -> UInt8:
    return np.r_[0, ancestors[k - 1] + 1].astype(np.uint8)[leaves]


def _pruned(ancestors: Int32, depth: int) -> Int32:
    return np.ascontiguousarray(ancestors[:depth, np.unique(ancestors[depth - 1], return_index=True)[1]])


def label_lattice(model: Model, channels: Channels, start: Start | None, wanted: Wanted) -> LabelMaps:
    """Label a tile's cells, unless the fit has, and then its pixels."""
    settings, spacing = model.settings, model.settings.sites.spacing
    classes = np.arange(model.k + 1, dtype=np.uint8) if model.hierarchy is None else model.hierarchy.levels[model.k - 1]
    if start is None:
        cells = count_cells(channels, spacing)
        windows = window_histograms(cells, channel_windows(len(channels.binned), settings.features, settings.sites))
        coarse = best_classes(class_scores(model.classes, windows.transpose(2, 3, 0, 1)), cells.cover > 0)
        if settings.refine.prior:
            coarse = settle(class_scores(model.classes, cells.frequencies), coarse, 16)
    else:
        coarse = classes[start.leaves]
    labels, confidence = place_borders(channels, model.classes, coarse, spacing)
    if channels.valid is not None:
        labels *= channels.valid
        confidence *= channels.valid
    leaves = None
    if wanted.leaves:
        leaves = np.unique(classes, return_index=True)[1].astype(np.uint8)[labels]
        if start is not None:
            leaves = repeat(start.leaves, spacing, channels.shape) * (labels > 0)
    return LabelMaps(labels, leaves, confidence if wanted.confidence else None)
