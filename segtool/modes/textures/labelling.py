"""Labelling one tile with a model."""

import math

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.features import Cells, Channels
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Discriminant, InitialLabels, Model
from segtool.data.raster import Tile
from segtool.features.channels import channel_windows
from segtool.features.gabor import halvings
from segtool.features.histograms import count_cells, window_histograms
from segtool.labelmaps.borders import FINE, place_borders
from segtool.labelmaps.confidence import CONFIDENCE_CELL
from segtool.labelmaps.discriminant import class_scores
from segtool.labelmaps.lattice import best_classes, restore
from segtool.labelmaps.prior import settle
from segtool.modes.base import TileContext
from segtool.modes.histograms import (
    HistogramParameters,
    check_histograms,
    tile_channels,
    with_confidence,
)
from segtool.numerics.repeating import repeat
from segtool.numerics.smoothing import gaussian_taps, smooth

HALO_CELLS = 12  # the prior's sweeps carry a change no further
FIRST_LOOK = 1.0  # σ in cells, of the window from which the prior starts


def label(model: Model[HistogramParameters], tile: Tile, context: TileContext, requested: RequestedMaps) -> LabelMaps:
    """Label a tile at the working resolution."""
    channels = tile_channels(model.parameters, model.settings.features, tile, context.initial)
    maps = _label_lattice(model, channels, context.initial, requested)
    return with_confidence(maps, model.parameters.classes, channels) if requested.confidence else maps


def check(model: Model[HistogramParameters]) -> None:
    """Raise ValueError for a stored model that cannot be used."""
    check_histograms(model, model.settings.features)


def halo(model: Model[HistogramParameters]) -> int:
    """Return how many pixels beyond itself a pixel's label depends on, to all intents."""
    sites, longest = model.settings.sites, max(model.settings.features.wavelengths, default=0)
    return math.ceil(2 * longest + max(sites.window, *sites.texture_windows, 0) / 2 + HALO_CELLS * sites.spacing)


def alignment(model: Model[HistogramParameters]) -> int:
    """Return the number of which a tile's top and left must be multiples, so that its lattices are the image's."""
    longest = max(model.settings.features.wavelengths, default=2)
    return math.lcm(2 * model.settings.sites.spacing, FINE, CONFIDENCE_CELL, 2 ** halvings(longest))


def _label_lattice(
    model: Model[HistogramParameters], channels: Channels, initial: InitialLabels | None, requested: RequestedMaps
) -> LabelMaps:
    """Label a tile's cells, unless the fit has, and then its pixels: first with classes, and within those leaves."""
    cells = initial.leaves if initial else _label_cells(model, count_cells(channels, model.settings.sites.spacing))
    valid = np.ones(channels.shape, np.uint8) if channels.valid is None else channels.valid.astype(np.uint8)
    whole = initial is not None and initial.one_tile

    def pixels(discriminant: Discriminant, labels: UInt8, owners: UInt8, areas: UInt8) -> UInt8:
        blocky = repeat(labels, model.settings.sites.spacing, channels.shape)
        if not model.settings.refine.borders:
            return blocky * valid
        placed = place_borders(channels, discriminant, blocky, owners, areas)
        return restore(placed, blocky * (owners.take(blocky) == areas), range(len(owners))) if whole else placed

    labels = pixels(
        model.parameters.classes, model.leaf_classes[cells], np.sign(np.arange(model.k + 1, dtype=np.uint8)), valid
    )
    if not requested.leaves or model.parameters.leaves is None:
        return LabelMaps(labels)
    return LabelMaps(labels, pixels(model.parameters.leaves, cells, model.leaf_classes, labels))


def _label_cells(model: Model[HistogramParameters], cells: Cells) -> UInt8:
    """Return each cell's best class, or for Hier the best leaf of that class."""
    settings, valid = model.settings, cells.cover > 0
    if settings.refine.prior:
        frequencies, taps = cells.frequencies, gaussian_taps(FIRST_LOOK)
    else:
        windows = window_histograms(cells, channel_windows(len(cells.frequencies), settings.features, settings.sites))
        frequencies, taps = windows.transpose(2, 3, 0, 1), np.ones(1, np.float32)

    def look(scores: Float32) -> Float32:
        return smooth(scores * cells.cover, taps)

    scores = class_scores(model.parameters.classes, frequencies)
    labels = best_classes(look(scores), valid)
    if settings.refine.prior:
        labels = settle(scores, labels)
    if model.parameters.leaves is None:
        return labels
    allowed = model.leaf_classes[1:, None, None] == labels
    return best_classes(np.where(allowed, look(class_scores(model.parameters.leaves, frequencies)), -np.inf), valid)
