"""Labelling one tile with a model."""

import math

from segtool.data.labels import LabelMaps, Wanted
from segtool.data.model import Model, Start
from segtool.data.raster import Tile
from segtool.features.channels import bin_tile, filter_tile
from segtool.features.gabor import halvings
from segtool.pipeline.scenes import label_regions
from segtool.pipeline.textures import label_lattice

HALO_CELLS = 12


def label_tile(model: Model, tile: Tile, start: Start | None, wanted: Wanted) -> LabelMaps:
    """Label a tile at the working resolution. `start` is cropped to the tile."""
    channels = start.channels if start else None
    if channels is None or channels.shape != tile.shape:
        channels = bin_tile(filter_tile(tile, model.scaling, model.settings.features), model.binning)
    return (label_regions if model.by_regions else label_lattice)(model, channels, start, wanted)


def halo(model: Model) -> int:
    """Return how many pixels beyond itself a pixel's label depends on, to all intents."""
    sites, longest = model.settings.sites, max(model.settings.features.wavelengths, default=0)
    return math.ceil(2 * longest + max(sites.window, *sites.texture_windows, 0) / 2 + HALO_CELLS * sites.spacing)


def alignment(model: Model) -> int:
    """Return the number of which a tile's top and left must be multiples, so that its lattices are the image's."""
    longest = max(model.settings.features.wavelengths, default=2)
    return math.lcm(2 * model.settings.sites.spacing, 4, 2 ** halvings(longest))
