"""From tiles to channels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segtool.data.features import Channels, Features
from segtool.data.model import BandScaling
from segtool.data.raster import Tile
from segtool.data.sites import Binning
from segtool.features.bands import fit_scaling
from segtool.features.channels import bin_tile, binning_for, channel_names, channel_windows, filter_tile
from segtool.features.histograms import count_cells, window_histograms
from segtool.features.probe import full_size
from segtool.settings.features import FeatureSettings
from segtool.settings.root import Settings


@dataclass(frozen=True)
class Described:
    """The channels of some tiles, with the scaling and the bins that were fitted to them."""

    scaling: BandScaling
    binning: Binning
    tiles: tuple[Channels, ...]


def describe(tiles: Sequence[Tile], settings: FeatureSettings) -> Described:
    """Filter the tiles, and bin them all alike."""
    scaling = fit_scaling(tiles)
    planes = [filter_tile(tile, scaling, settings) for tile in tiles]
    binning = binning_for(planes, scaling, settings)
    return Described(scaling, binning, tuple(bin_tile(each, binning) for each in planes))


def extract_features(tile: Tile, settings: Settings) -> Features:
    """Return a tile's channels, and the histograms of all its sites."""
    scaling = fit_scaling([tile])
    planes = filter_tile(tile, scaling, settings.features)
    binning = binning_for([planes], scaling, settings.features)
    cells = count_cells(bin_tile(planes, binning), settings.sites.spacing)
    histograms = window_histograms(cells, channel_windows(len(planes.channels), settings.features, settings.sites))
    stacked = np.stack([full_size(plane, tile.shape) for plane in planes.channels], axis=2)
    if tile.valid is not None:
        stacked[~tile.valid] = np.nan
    return Features(channel_names(scaling, settings.features), stacked, binning, histograms, cells.spacing)
