"""Finding the classes of a lattice of sites."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from segtool.data.arrays import Int32, UInt8
from segtool.data.features import Cells, Channels
from segtool.data.model import Discriminant, Method
from segtool.data.progress import Progress
from segtool.data.sites import Binning
from segtool.features.channels import channel_wavelengths, channel_windows, texture_names
from segtool.features.histograms import count_cells
from segtool.features.sites import join_cells, lattice_sites
from segtool.labelmaps.borders import border_discriminant
from segtool.labelmaps.prior import sharpen
from segtool.modes.base import FoundClasses, Sample
from segtool.modes.histograms import (
    Classes,
    HistogramParameters,
    fit_histograms,
)
from segtool.modes.textures.counting import likely_counts
from segtool.modes.textures.merging import merge_classes
from segtool.modes.textures.pieces import split_pieces
from segtool.modes.textures.summaries import summarise
from segtool.settings.root import Settings
from segtool.solvers.hier.validation import stable_levels
from segtool.solvers.solving import RUNNERS_UP, leaves_wanted, solve

GAP = 3  # cells between the tiles of a sample, beyond the reach of the prior
SURPLUS_CLASSES = 32  # the solver's, where merging follows; or, if that is more, a third more than are wanted
MOST_CLASSES = 255
SITES_PER_CLASS, WIDEST_STRIDE = 12, 2  # where merging follows, the lattice of sites is thinned as far as these allow
SHARPENINGS = 2


@dataclass(frozen=True)
class _Tree:
    """Leaves on the lattice, and how they group. Without `ancestors` they are the only level."""

    leaves: UInt8
    ancestors: Int32 | None

    @property
    def depth(self) -> int:
        return int(self.leaves.max()) if self.ancestors is None else len(self.ancestors)

    def level(self, k: int) -> UInt8:
        if self.ancestors is None:
            return self.leaves
        return np.r_[0, self.ancestors[k - 1] + 1].astype(np.uint8)[self.leaves]

    def pruned(self, depth: int) -> "_Tree":
        """Make the classes of a level the leaves."""
        assert self.ancestors is not None
        depth = min(depth, self.depth)
        ancestors = np.empty((depth, depth), np.int32)
        ancestors[:, self.ancestors[depth - 1]] = self.ancestors[:depth]
        return _Tree(self.level(depth), ancestors)


def fit(sample: Sample, method: Method, settings: Settings, progress: Progress) -> FoundClasses[HistogramParameters]:
    """Find the classes of a sample."""
    rng = np.random.default_rng(settings.seed)
    return fit_histograms(
        sample, settings, lambda tiles, bins: fit_lattice(tiles, bins, method, settings, rng, progress)
    )


def fit_lattice(
    tiles: Sequence[Channels],
    binning: Binning,
    method: Method,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Classes:
    """Anneal the sites to too many classes, sharpen those, and merge them to k."""
    refine, wanted = settings.refine, leaves_wanted(method, settings)
    if method == "pdc" and settings.k == "auto" and not refine.merge:  # PDC itself has no way to choose k
        merging = replace(settings, refine=replace(refine, merge=True, prior=True))
        merged = fit_lattice(tiles, binning, method, merging, rng, progress)
        found = fit_lattice(tiles, binning, method, replace(settings, k=len(merged.classes.offsets)), rng, progress)
        return replace(found, runners_up=merged.runners_up)

    cells, places = join_cells([count_cells(tile, settings.sites.spacing) for tile in tiles], GAP)
    windows = channel_windows(len(binning.edges), settings.features, settings.sites)
    count = min(MOST_CLASSES, max(SURPLUS_CLASSES, wanted * 4 // 3)) if refine.merge else wanted
    stride = min(math.isqrt(int(cells.cover.sum()) // (SITES_PER_CLASS * count)), WIDEST_STRIDE) if refine.merge else 1
    sites = lattice_sites(cells, windows, max(stride, 1), binning)
    solved = solve(sites.histograms, sites.adjacent, count, method, settings, rng, progress)
    solution = solved.solution
    tree, counts = _refined(cells, _Tree(sites.spread(solution.labels, cells), solution.ancestors), wanted, settings)

    costs = None
    if method == "hier":
        tree = tree.pruned(wanted)
        assert tree.ancestors is not None
        costs = solved.costs(sites.gather(tree.leaves), tree.ancestors)
        assert costs is not None
        counts = [k for k in counts if k <= len(costs)] if refine.merge else [level.k for level in stable_levels(costs)]
    k = min(counts[0] if settings.k == "auto" else settings.k, tree.depth)
    labels = tree.level(k)
    leaves = tree.leaves if method == "hier" else labels
    if method == "pdc" and not (refine.prior or refine.merge or refine.borders):
        classes = Discriminant(solution.table, solution.offsets)
    else:
        classes = _discriminant(cells, labels, settings)
    return Classes(
        maps=tuple(leaves[place] for place in places),
        spacing=cells.spacing,
        classes=classes,
        leaves=_discriminant(cells, leaves, settings) if method == "hier" else None,
        ancestors=tree.ancestors if method == "hier" else None,
        costs=costs,
        runners_up=tuple(count for count in counts if count != k)[:RUNNERS_UP],
        sites=sites.histograms,
        site_leaves=sites.gather(leaves),
        solution=solution,
    )


def _refined(cells: Cells, tree: _Tree, wanted: int, settings: Settings) -> tuple[_Tree, list[int]]:
    """Return the tree after the stages that are switched on, and the likely k if merging is one of them."""
    leaves, (channels, bins) = tree.leaves, cells.frequencies.shape[:2]
    for _ in range(SHARPENINGS if settings.refine.prior else 0):
        leaves = sharpen(cells, leaves, wanted)
    if not settings.refine.merge:
        return _Tree(leaves, tree.ancestors), []
    leaves = split_pieces(leaves)
    merges = merge_classes(summarise(cells, leaves), channels - len(texture_names(settings.features)), bins)
    return _Tree(leaves, merges.ancestors), likely_counts(merges, SURPLUS_CLASSES)


def _discriminant(cells: Cells, labels: UInt8, settings: Settings) -> Discriminant:
    return border_discriminant(cells, labels, channel_wavelengths(len(cells.frequencies), settings.features))
