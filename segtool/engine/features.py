"""An image's channels and site histograms, as `segtool features` shows them."""

from collections.abc import Sequence

import numpy as np

from segtool.data.features import Features
from segtool.data.raster import Raster, Tile
from segtool.data.windows import read_all
from segtool.engine.choice import choose_mode
from segtool.engine.light import light_images
from segtool.engine.scaling import scaled
from segtool.errors import InputError
from segtool.features.bands import fit_scaling
from segtool.features.channels import bin_tile, binning_for, channel_names, channel_windows, filter_tile, texture_names
from segtool.features.histograms import count_cells, window_histograms
from segtool.features.probe import full_size
from segtool.settings.root import Settings

MOST_VALUES = 2**29  # of all channels together, held at once: 2 GiB, or 25 megapixels of the default 21 channels


def whole_features(planes: Sequence[Raster], settings: Settings) -> tuple[float, Tile, Features]:
    """Return the scale at which an image would be segmented, and its pixels and features at that scale."""
    if len(planes) > 1:
        raise InputError(f"{planes[0].info.name} is a stack of {len(planes)} planes; choose one with --page")
    lit = light_images(planes, settings.input)
    scale = choose_mode(lit, settings).scale
    working = scaled(lit[0], scale)
    info = working.info
    channels = info.bands + len(texture_names(settings.features))
    if info.rows * info.cols * channels > MOST_VALUES:
        raise InputError(
            f"{info.name} would have {channels} channels of {info.cols}×{info.rows}, above the limit of "
            f"{MOST_VALUES:,} values; lower --scale"
        )
    tile = read_all(working)
    return scale, tile, extract_features(tile, settings)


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
