"""What the modes textures and objects share: classes that are told apart by the histograms of binned channels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Float64, Int32, UInt8
from segtool.data.features import Channels
from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps
from segtool.data.model import BandScaling, Discriminant, InitialLabels, Model, SolverRun
from segtool.data.raster import Tile
from segtool.data.sites import Binning, SiteHistograms
from segtool.data.solution import Solution
from segtool.features.channels import channel_names, describe, filter_and_bin
from segtool.features.histograms import count_cells
from segtool.frozen import frozen
from segtool.labelmaps.confidence import CONFIDENCE_CELL, support
from segtool.labelmaps.discriminant import class_scores
from segtool.modes.base import FoundClasses, Sample
from segtool.modes.numbering import canonical_levels
from segtool.settings.features import FeatureSettings
from segtool.settings.root import Settings
from segtool.storage.model_file import require

STEP_RANGE = (2**-32, 1)
MAX_SCORE = 1e20  # sums of such scores stay finite in float32


@frozen
class HistogramParameters:
    """How pixels are binned, and how each class scores a histogram of them."""

    scaling: BandScaling
    binning: Binning
    classes: Discriminant  # row i is class i + 1
    leaves: Discriminant | None  # Hier only; row i is leaf i + 1


@frozen
class Classes:
    """Leaves and classes in the order in which they were found. For PDC the leaves are the classes."""

    maps: tuple[UInt8, ...]  # for each tile, (rows, cols) of cells: the leaf, from 1, or 0 for no data
    spacing: int  # pixels per cell
    classes: Discriminant  # k rows
    leaves: Discriminant | None  # Hier only
    ancestors: Int32 | None  # Hier only, as in Solution; level k is in the order of `classes`
    costs: Float64 | None  # Hier only, as in Hierarchy
    runners_up: tuple[int, ...]
    sites: SiteHistograms  # those that the solver saw
    site_leaves: Int32  # (sites,): the leaf, from 0, in which each of them ended
    solution: Solution


def fit_histograms(
    sample: Sample, settings: Settings, find: Callable[[Sequence[Channels], Binning], Classes]
) -> FoundClasses[HistogramParameters]:
    """Bin all tiles alike, have `find` find their classes, and number those."""
    described = describe(sample.tiles, settings.features)
    scaling, binning, tiles = described.scaling, described.binning, described.tiles
    found = find(tiles, binning)
    levels, k = _levels(found), len(found.classes.offsets)
    first_leaves = np.arange(k) if found.ancestors is None else np.unique(found.ancestors[k - 1], return_index=True)[1]
    classes = _reordered(found.classes, levels[min(k, len(levels)) - 1, 1 + first_leaves])
    leaves = found.leaves and _reordered(found.leaves, levels[-1, 1:])
    one_tile = max(tiles[0].shape) <= settings.tiling.size
    initial = InitialLabels(found.spacing, levels[-1][found.maps[0]], one_tile, tiles[0] if one_tile else None)
    looks_uniform = settings.k == "auto" and k == 1 and found.runners_up
    return FoundClasses(
        parameters=HistogramParameters(scaling, binning, classes, leaves),
        k=k,
        hierarchy=None if found.costs is None else Hierarchy(levels[:, np.argsort(levels[-1])], found.costs),
        runners_up=found.runners_up,
        initial=initial if sample.whole else None,
        solver_run=SolverRun(found.sites, found.solution, channel_names(scaling, settings.features)),
        notes=("it looks like one texture; give k to split it all the same",) if looks_uniform else (),
    )


def _levels(found: Classes) -> UInt8:
    sites, count = found.sites, len((found.leaves or found.classes).offsets)
    channel = len(sites.binning.circular[:3]) - 1 if sites.binning.circular[0] else 0  # V of HSV, or else the first
    shades = sites.frequencies[:, channel] @ np.arange(sites.binning.bins)
    areas, totals = (np.bincount(found.site_leaves, w, count) for w in (sites.weights, sites.weights * shades))
    return canonical_levels(areas, totals, found.ancestors)


def _reordered(discriminant: Discriminant, ids: Array) -> Discriminant:
    order = np.argsort(ids)
    return Discriminant(discriminant.table[order], discriminant.offsets[order])


def tile_channels(
    parameters: HistogramParameters, settings: FeatureSettings, tile: Tile, initial: InitialLabels | None
) -> Channels:
    """Return a tile's binned channels, which the fit may have made already."""
    if initial and initial.features and initial.features.shape == tile.shape:
        return initial.features
    return filter_and_bin(tile, parameters.scaling, parameters.binning, settings)


def with_confidence(maps: LabelMaps, classes: Discriminant, channels: Channels) -> LabelMaps:
    """Add how well each pixel's surroundings support its label."""
    scores = class_scores(classes, count_cells(channels, CONFIDENCE_CELL).frequencies)
    return replace(maps, confidence=support(maps.labels, scores))


def check_histograms(model: Model[HistogramParameters], settings: FeatureSettings) -> None:
    """Raise ValueError unless all shapes and ranges agree with one another and with the settings."""
    scaling, binning, leaves = model.parameters.scaling, model.parameters.binning, model.parameters.leaves
    require(scaling.steps.shape == (model.bands,), "the number of bands")
    require(np.all((scaling.steps >= STEP_RANGE[0]) & (scaling.steps <= STEP_RANGE[1])), "scaling.steps")
    require(scaling.is_rgb == model.is_rgb and (scaling.is_rgb or not scaling.is_grey), "scaling.is_rgb")
    channels, bins = len(channel_names(scaling, settings)), settings.bins
    require(binning.edges.shape == (channels, bins - 1) and np.all(np.diff(binning.edges) >= 0), "binning.edges")
    require(binning.circular.shape == (channels,), "binning.circular")
    require(_has_shape(model.parameters.classes, (model.k, channels, bins)), "classes")
    if model.hierarchy is None:
        require(leaves is None, "leaves")
    else:
        require(leaves and _has_shape(leaves, (model.hierarchy.depth, channels, bins)), "leaves")


def _has_shape(scores: Discriminant, shape: tuple[int, int, int]) -> bool:
    shaped = scores.offsets.shape == shape[:1] and scores.table.shape == shape
    return shaped and max(abs(scores.table).max(), abs(scores.offsets).max()) < MAX_SCORE
