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
    binned,
    blurred,
    filtered,
    fit_bins,
    fit_levels,
    measure,
    mixed,
)
from segtool.modes.guided.views import Projections, Views, fit_projections, project, stack_measures

HISTOGRAM_CELL = 8  # pixels
GUIDE_AXES, GUIDE_BLUR, GUIDE_UNIT = 3, 0.8, 0.6  # the colour that borders follow: its σ, and its unit in usual steps


@frozen
class Gauge:
    """How tiles are measured, so that all are measured alike."""

    levels: Float32
    binning: Binning
    projections: Projections


@frozen
class Description:
    """A padded tile, on the lattice of cells. The parts that its labelling does not need are None."""

    views: Views
    steps: Float32  # as `colour_steps` gives them
    cover: Float32
    histograms: Cells | None  # of HISTOGRAM_CELL pixels
    channels: Channels | None  # from which those were counted
    guide: Float32 | None  # (axes, rows, cols) of pixels: the colour that borders follow


def fit_gauge(tiles: Sequence[Coloured], scaling: BandScaling) -> tuple[Gauge, list[Description]]:
    """Fit the gauge to some tiles, and describe them fully with it."""
    planes = [filtered(tile) for tile in tiles]
    levels, binning = fit_levels(planes), fit_bins(planes, scaling)
    channels, stacks = (
        [binned(each, binning) for each in planes],
        [stack_measures(measure(each, levels)) for each in planes],
    )
    del planes  # free the filter responses
    projections = fit_projections(stacks)
    return Gauge(levels, binning, projections), [
        Description(
            *project(own, projections), own.cover, count_cells(bins, HISTOGRAM_CELL), bins, _guide(tile, projections)
        )
        for tile, own, bins in zip(tiles, stacks, channels, strict=True)
    ]


def describe(tile: Coloured, gauge: Gauge, *, histograms: bool = False, textures: bool = False) -> Description:
    """Measure a tile. The borders of `textures` need its channels, and all others its guide.

    Whatever has been used is freed at once, since each stage takes several times the memory of the image.
    """
    planes = filtered(tile)
    channels = binned(planes, gauge.binning) if histograms or textures else None
    cells, channels = count_cells(channels, HISTOGRAM_CELL) if channels else None, channels if textures else None
    measures = measure(planes, gauge.levels)
    del planes
    stacks, cover = stack_measures(measures), measures.cover
    del measures
    views, steps = project(stacks, gauge.projections)
    del stacks
    return Description(views, steps, cover, cells, channels, None if textures else _guide(tile, gauge.projections))


def _guide(tile: Coloured, projections: Projections) -> Float32:
    axes = projections.colour.matrix[:GUIDE_AXES] / np.float32(GUIDE_UNIT * projections.usual_step)
    guide = np.empty((len(axes), *tile.light.shape), np.float32)
    for target, weights in zip(guide, axes, strict=True):
        target[:] = blurred(mixed(tile.colour, weights), GUIDE_BLUR)
    return guide
