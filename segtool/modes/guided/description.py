"""All that is known of a tile before any stroke is looked at. Labelling again after one more stroke starts from it."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Float32
from segtool.data.features import Cells, Channels
from segtool.data.model import BandScaling
from segtool.data.sites import Binning
from segtool.features.histograms import count_cells
from segtool.frozen import frozen
from segtool.modes.guided.measures import (
    Coloured,
    Filtered,
    binned,
    blurred,
    filtered,
    fit_bins,
    fit_levels,
    measure,
    mixed,
)
from segtool.modes.guided.views import Projections, Stacks, Views, fit_projections, project, stack_measures

HISTOGRAM_CELL = 8  # pixels
GUIDE_AXES, GUIDE_BLUR, GUIDE_UNIT = 3, 0.8, 0.6  # the colour that borders follow: its σ, and its unit in usual steps


@frozen
class Gauge:
    """How tiles are measured, so that all are measured alike."""

    levels: Float32
    binning: Binning
    projections: Projections


@frozen
class Histograms:
    """A tile's binned channels, and their histograms in cells of HISTOGRAM_CELL pixels."""

    channels: Channels
    cells: Cells


@frozen
class Description:
    """A padded tile, on the lattice of cells."""

    views: Views
    steps: Float32  # as `colour_steps` gives them
    cover: Float32
    cell_colours: Float32  # (axes, rows, cols)
    pixel_colours: Float32  # the same of each pixel
    histograms: Histograms | None


def fit_gauge(tiles: Sequence[Coloured], scaling: BandScaling) -> tuple[Gauge, list[Description]]:
    """Fit the gauge to some tiles, and describe them with it."""
    planes = [filtered(tile) for tile in tiles]
    levels, binning = fit_levels(planes), fit_bins(planes, scaling)
    histograms = [_histograms(each, binning) for each in planes]
    stacks = [stack_measures(measure(each, levels)) for each in planes]
    del planes  # free the filter responses
    gauge = Gauge(levels, binning, fit_projections(stacks))
    return gauge, [_described(*parts, gauge.projections) for parts in zip(tiles, stacks, histograms, strict=True)]


def describe(tile: Coloured, gauge: Gauge, with_histograms: bool) -> Description:
    """Measure a tile."""
    planes = filtered(tile)
    measures = measure(planes, gauge.levels)
    histograms = _histograms(planes, gauge.binning) if with_histograms else None
    del planes  # free the filter responses
    stacks = stack_measures(measures)
    del measures
    return _described(tile, stacks, histograms, gauge.projections)


def _histograms(planes: Filtered, binning: Binning) -> Histograms:
    channels = binned(planes, binning)
    return Histograms(channels, count_cells(channels, HISTOGRAM_CELL))


def _described(tile: Coloured, stacks: Stacks, histograms: Histograms | None, projections: Projections) -> Description:
    views, steps = project(stacks, projections)
    axes = projections.colour.matrix[:GUIDE_AXES] / np.float32(GUIDE_UNIT * projections.usual_step)
    pixels = np.empty((len(axes), *tile.light.shape), np.float32)
    for target, weights in zip(pixels, axes, strict=True):
        target[:] = blurred(mixed(tile.colour, weights), GUIDE_BLUR)
    return Description(views, steps, stacks.cover, np.tensordot(axes, stacks.planes["colour"], 1), pixels, histograms)
