"""Finding the classes of a lattice of sites."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Int32, UInt8
from segtool.data.features import Cells, Channels
from segtool.data.model import Discriminant, Method
from segtool.data.progress import Progress
from segtool.data.sites import Binning
from segtool.features.channels import channel_wavelengths, channel_windows
from segtool.features.histograms import count_cells
from segtool.features.sites import LatticeSites, join_cells, lattice_sites
from segtool.frozen import frozen
from segtool.labelmaps.borders import border_discriminant
from segtool.modes.base import FoundClasses, Sample
from segtool.modes.histograms import Classes, HistogramParameters, fit_histograms
from segtool.modes.textures.calibration import calibration
from segtool.modes.textures.counting import count_scores
from segtool.modes.textures.grouping import Grouping
from segtool.settings.root import Settings
from segtool.solvers.hier.validation import stable_levels
from segtool.solvers.ranking import ranked_counts, ranking_costs
from segtool.solvers.solving import RUNNERS_UP, Solved, leaves_wanted, solve

GAP = 3  # cells between the tiles of a sample, beyond the reach of the prior
SURPLUS_CLASSES = 32  # the solver's, where merging follows; or, if that is more, a third more than are wanted
MOST_CLASSES = 255
SITES_PER_CLASS, WIDEST_STRIDE = 8, 3  # where merging follows, the lattice of sites is thinned as far as these allow


@frozen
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
    sites, solved = solve_lattice(cells, binning, method, settings, rng, progress)
    solution, grouping = solved.solution, Grouping(cells, settings, wanted)
    leaves = sites.spread(solution.labels, cells)
    if refine.merge:
        pieces, merges = grouping.merged(leaves, calibration().exponents)
        tree = _Tree(pieces, merges.ancestors)
        tree = tree.pruned(wanted) if method == "hier" else tree
        scores = count_scores(merges, calibration().evidence)[: tree.depth]
        counts, costs = ranked_counts(scores), ranking_costs(scores)
    else:
        tree, counts, costs = _Tree(grouping.sharpened(grouping.sharpened(leaves)), solution.ancestors), [], None
        if tree.ancestors is not None:  # the paper's own criterion
            costs = solved.costs(sites.gather(tree.leaves), tree.ancestors)
            assert costs is not None
            counts = [level.k for level in stable_levels(costs)]

    def discriminant(labels: UInt8) -> Discriminant:
        wavelengths = channel_wavelengths(len(cells.frequencies), settings.features)
        return border_discriminant(grouping.frequencies.moments(labels), wavelengths)

    k = min(counts[0] if settings.k == "auto" else settings.k, tree.depth)
    labels = tree.level(k)
    leaves = tree.leaves if method == "hier" else labels
    if method == "pdc" and not (refine.prior or refine.merge or refine.borders):
        classes = Discriminant(solution.table, solution.offsets)
    else:
        classes = discriminant(labels)
    return Classes(
        maps=tuple(leaves[place] for place in places),
        spacing=cells.spacing,
        classes=classes,
        leaves=discriminant(leaves) if method == "hier" else None,
        ancestors=tree.ancestors if method == "hier" else None,
        costs=costs if method == "hier" else None,
        runners_up=tuple(count for count in counts if count != k)[:RUNNERS_UP],
        sites=sites.histograms,
        site_leaves=sites.gather(leaves),
        solution=solution,
    )


def solve_lattice(
    cells: Cells, binning: Binning, method: Method, settings: Settings, rng: np.random.Generator, progress: Progress
) -> tuple[LatticeSites, Solved]:
    """Anneal the sites: all of them to the classes that are wanted or, where merging follows, fewer to more."""
    count, stride = leaves_wanted(method, settings), 1
    if settings.refine.merge:
        count = min(MOST_CLASSES, max(SURPLUS_CLASSES, count * 4 // 3))
        stride = min(math.isqrt(int(cells.cover.sum()) // (SITES_PER_CLASS * count)), WIDEST_STRIDE) or 1
    windows = channel_windows(len(binning.edges), settings.features, settings.sites)
    sites = lattice_sites(cells, windows, stride, binning)
    return sites, solve(sites.histograms, sites.adjacent, count, method, settings, rng, progress)
