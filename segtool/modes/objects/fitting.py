"""Fitting and labelling where the sites are edge-bounded regions: photographs and graphics."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Int32, UInt8
from segtool.data.features import Channels
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Discriminant, InitialLabels, Method, Model
from segtool.data.progress import Progress
from segtool.data.raster import Tile
from segtool.data.sites import Binning, SiteHistograms
from segtool.features.channels import texture_names
from segtool.labelmaps.lattice import restore
from segtool.labelmaps.small_regions import absorb_small_classes
from segtool.modes.base import FoundClasses, Sample, TileContext
from segtool.modes.histograms import (
    Classes,
    HistogramParameters,
    check_histograms,
    fit_histograms,
    tile_channels,
    with_confidence,
)
from segtool.modes.objects.cells import cell_spacing, is_drawing
from segtool.modes.objects.counting import count_scores, distances_left, fitted_class_price
from segtool.modes.objects.outlines import trace_outlines
from segtool.modes.objects.regions import RegionSites, channel_weights, cut_sites, grow_regions
from segtool.numerics.repeating import repeat
from segtool.settings.root import Settings
from segtool.solvers.hier.annealing import EMPTY_BIN
from segtool.solvers.ranking import ranked_counts, ranking_costs
from segtool.solvers.solving import RUNNERS_UP, leaves_wanted, solve

MOST_CHOSEN = 64  # classes, where PDC chooses k
AREA_POWER = 0.8  # a site weighs its area to this power, so that a small, distinct one can be a class
SPECK = 4  # cells; placing the borders may cut off pieces smaller than this, which then join a neighbour


def fit(sample: Sample, method: Method, settings: Settings, progress: Progress) -> FoundClasses[HistogramParameters]:
    """Find the classes of a sample."""
    settings = _with_own_channels(settings)
    rng = np.random.default_rng(settings.seed)
    return fit_histograms(
        sample, settings, lambda tiles, bins: fit_regions(tiles, bins, method, settings, rng, progress)
    )


def fit_regions(
    tiles: Sequence[Channels],
    binning: Binning,
    method: Method,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
) -> Classes:
    """Find each tile's regions, choose k if it is not given, and anneal the regions of all tiles together."""
    wanted = leaves_wanted(method, settings)
    regions, sites, spacing = _find_sites(tiles, binning, wanted, settings)
    left = distances_left(sites, min(regions.uncut, wanted if method == "hier" else MOST_CHOSEN))
    scores = count_scores(left, fitted_class_price())
    k = ranked_counts(scores)[0] if settings.k == "auto" else settings.k
    hier = replace(settings.hier, level_exponent=settings.hier.level_exponent + settings.scene.level_offset)
    solution = solve(
        sites, regions.adjacent, max(k, wanted), method, replace(settings, hier=hier), rng, progress
    ).solution
    ancestors = solution.ancestors
    leaves, k = Discriminant(solution.table, solution.offsets), min(k, len(solution.offsets))
    if ancestors is not None:  # one score for each level of the tree
        scores = np.r_[scores, np.full(len(ancestors), -np.inf)][: len(ancestors)]
    return Classes(
        maps=tuple(_paint(cells, solution.labels) for cells in regions.maps),
        spacing=spacing,
        classes=leaves if ancestors is None else _log_histograms(sites, ancestors[k - 1, solution.labels]),
        leaves=None if ancestors is None else leaves,
        ancestors=ancestors,
        costs=None if ancestors is None else ranking_costs(scores),
        runners_up=tuple(count for count in ranked_counts(scores) if count != k)[:RUNNERS_UP],
        sites=sites,
        site_leaves=solution.labels,
        solution=solution,
    )


def label(model: Model[HistogramParameters], tile: Tile, context: TileContext, requested: RequestedMaps) -> LabelMaps:
    """Give each region its best leaf, unless the fit has, and then place the borders to the pixel."""
    model = replace(model, settings=_with_own_channels(model.settings))
    channels = tile_channels(model.parameters, model.settings.features, tile, context.initial)
    initial = context.initial or _best_leaves(model, channels)
    leaves = repeat(initial.leaves, initial.spacing, channels.shape)
    if channels.valid is not None:
        leaves = leaves * channels.valid
    if model.settings.refine.borders:
        leaves = _place_borders(channels, initial, leaves)
    maps = LabelMaps(model.leaf_classes.take(leaves), leaves if requested.leaves else None)
    return with_confidence(maps, model.parameters.classes, channels) if requested.confidence else maps


def check(model: Model[HistogramParameters]) -> None:
    """Raise ValueError for a stored model that cannot be used."""
    check_histograms(model, _with_own_channels(model.settings).features)


def _with_own_channels(settings: Settings) -> Settings:
    """Keep the channels that regions need. Their edges already say what the difference channels would."""
    features, scene = replace(settings.features, differences=False), settings.scene
    if (count := len(features.wavelengths)) > 1 and not scene.all_wavelengths:
        features = replace(features, wavelengths=(sorted(features.wavelengths)[count // 2],))
        scene = replace(scene, texture_weight=count * scene.texture_weight)
    return replace(settings, features=features, scene=scene)


def _find_sites(
    tiles: Sequence[Channels], binning: Binning, classes: int, settings: Settings
) -> tuple[RegionSites, SiteHistograms, int]:
    drawn = all(map(is_drawing, tiles))
    spacing = 1 if drawn else cell_spacing([tile.shape for tile in tiles])
    textures = len(texture_names(settings.features))
    weights = channel_weights(len(binning.edges), textures, 0 if drawn else settings.scene.texture_weight)
    least = 1 if settings.k == "auto" else min(settings.k, settings.scene.least_regions)
    trees = [
        grow_regions(tile, spacing, textures, weights, replace(settings.scene, least_regions=least)) for tile in tiles
    ]
    regions = cut_sites(trees, classes, settings.refine.prior)
    sizes, pixels = regions.areas**AREA_POWER, float(regions.areas.mean()) * spacing**2
    sites = SiteHistograms(regions.frequencies, sizes / sizes.mean(), weights, pixels, binning)
    return regions, sites, spacing


def _log_histograms(sites: SiteHistograms, labels: Int32) -> Discriminant:
    members = (labels == np.arange(labels.max() + 1)[:, None]) * sites.weights
    means = np.tensordot(members / members.sum(1, keepdims=True), sites.frequencies, 1)
    return Discriminant(np.log(means + EMPTY_BIN) * sites.channel_weights[:, None], np.zeros(len(means), np.float32))


def _paint(cells: Int32, site_leaves: Array) -> UInt8:
    return np.append(site_leaves + 1, 0).astype(np.uint8)[cells]


def _best_leaves(model: Model[HistogramParameters], channels: Channels) -> InitialLabels:
    leaves = model.parameters.leaves or model.parameters.classes
    regions, sites, spacing = _find_sites([channels], model.parameters.binning, len(leaves.offsets), model.settings)
    scores = np.tensordot(sites.frequencies, leaves.table, ((1, 2), (1, 2))) + leaves.offsets
    return InitialLabels(spacing, _paint(regions.maps[0], scores.argmax(1)))


def _place_borders(channels: Channels, initial: InitialLabels, blocky: UInt8) -> UInt8:
    leaves = trace_outlines(channels, initial.leaves, blocky, initial.spacing)
    leaves = next(
        absorb_small_classes([LabelMaps(leaves)], SPECK * initial.spacing**2, np.arange(256, dtype=np.uint8))
    ).labels
    return restore(leaves, blocky, range(256))
