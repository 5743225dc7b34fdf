"""Labelling one tile with a model."""

import math
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.features import Cells, Channels
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Discriminant, InitialLabels, Model
from segtool.data.raster import Tile
from segtool.features.channels import channel_windows, filter_and_bin
from segtool.features.gabor import halvings
from segtool.features.histograms import count_cells, window_histograms
from segtool.labelmaps.confidence import CONFIDENCE_CELL, support
from segtool.labelmaps.discriminant import class_scores
from segtool.labelmaps.lattice import best_classes, restore
from segtool.labelmaps.prior import settle
from segtool.modes.objects.fitting import label_regions
from segtool.modes.textures.borders import FINE, place_borders
from segtool.numerics.repeating import repeat
from segtool.numerics.smoothing import gaussian_taps, smooth

HALO_CELLS = 12  # the prior's sweeps carry a change no further
FIRST_LOOK = 1.0  # σ in cells, of the window from which the prior starts


def label_tile(model: Model, tile: Tile, start: InitialLabels | None, wanted: RequestedMaps) -> LabelMaps:
    """Label a tile at the working resolution. `start` is cropped to the tile."""
    channels = start.channels if start else None
    if channels is None or channels.shape != tile.shape:
        channels = filter_and_bin(tile, model.scaling, model.binning, model.settings.features)
    maps = (label_regions if model.by_regions else _label_lattice)(model, channels, start, wanted)
    if not wanted.confidence:
        return maps
    scores = class_scores(model.classes, count_cells(channels, CONFIDENCE_CELL).frequencies)
    return replace(maps, confidence=support(maps.labels, scores))


def halo(model: Model) -> int:
    """Return how many pixels beyond itself a pixel's label depends on, to all intents."""
    sites, longest = model.settings.sites, max(model.settings.features.wavelengths, default=0)
    return math.ceil(2 * longest + max(sites.window, *sites.texture_windows, 0) / 2 + HALO_CELLS * sites.spacing)


def alignment(model: Model) -> int:
    """Return the number of which a tile's top and left must be multiples, so that its lattices are the image's."""
    longest = max(model.settings.features.wavelengths, default=2)
    return math.lcm(2 * model.settings.sites.spacing, FINE, CONFIDENCE_CELL, 2 ** halvings(longest))


def _label_lattice(model: Model, channels: Channels, start: InitialLabels | None, wanted: RequestedMaps) -> LabelMaps:
    """Label a tile's cells, unless the fit has, and then its pixels: first with classes, and within those leaves."""
    cells = start.leaves if start else _label_cells(model, count_cells(channels, model.settings.sites.spacing))
    valid = np.ones(channels.shape, np.uint8) if channels.valid is None else channels.valid.astype(np.uint8)
    whole = start is not None and start.one_tile

    def pixels(discriminant: Discriminant, labels: UInt8, owners: UInt8, areas: UInt8) -> UInt8:
        blocky = repeat(labels, model.settings.sites.spacing, channels.shape)
        if not model.settings.refine.borders:
            return blocky * valid
        placed = place_borders(channels, discriminant, blocky, owners, areas)
        return restore(placed, blocky * (owners.take(blocky) == areas), range(len(owners))) if whole else placed

    labels = pixels(model.classes, model.leaf_classes[cells], np.sign(np.arange(model.k + 1, dtype=np.uint8)), valid)
    if not wanted.leaves or model.leaves is None:
        return LabelMaps(labels)
    return LabelMaps(labels, pixels(model.leaves, cells, model.leaf_classes, labels))


def _label_cells(model: Model, cells: Cells) -> UInt8:
    """Return each cell's best class, or for Hier the best leaf of that class."""
    settings, valid = model.settings, cells.cover > 0
    if settings.refine.prior:
        frequencies, taps = cells.frequencies, gaussian_taps(FIRST_LOOK)
    else:
        windows = window_histograms(cells, channel_windows(len(cells.frequencies), settings.features, settings.sites))
        frequencies, taps = windows.transpose(2, 3, 0, 1), np.ones(1, np.float32)

    def look(scores: Float32) -> Float32:
        return smooth(scores * cells.cover, taps)

    scores = class_scores(model.classes, frequencies)
    labels = best_classes(look(scores), valid)
    if settings.refine.prior:
        labels = settle(scores, labels)
    if model.leaves is None:
        return labels
    allowed = model.leaf_classes[1:, None, None] == labels
    return best_classes(np.where(allowed, look(class_scores(model.leaves, frequencies)), -np.inf), valid)
