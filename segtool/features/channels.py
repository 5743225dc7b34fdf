"""A tile's colour and texture channels together."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from segtool.data.arrays import Bool, Float32
from segtool.data.features import Channels
from segtool.data.model import BandScaling
from segtool.data.raster import Tile
from segtool.data.sites import Binning
from segtool.features.bands import colour_names, colour_planes, fit_scaling
from segtool.features.binning import bin_planes, fit_binning
from segtool.features.differences import difference_names, differences
from segtool.features.gabor import gabor_magnitudes, gabor_names
from segtool.features.probe import probe
from segtool.frozen import frozen
from segtool.settings.features import FeatureSettings, SiteSettings

# The least range of a channel's bins, in rounding steps. Anything finer is rounding or compression noise.
LEAST_RANGE = 16
LEAST_GABOR_RANGE = 1


@frozen
class Planes:
    """A tile's channels before they are binned."""

    colour: tuple[Float32, ...]
    channels: tuple[Float32, ...]  # those in use; the coarse ones are reduced in size
    valid: Bool | None


@frozen
class Described:
    """The channels of some tiles, with the scaling and the bins that were fitted to them."""

    scaling: BandScaling
    binning: Binning
    tiles: tuple[Channels, ...]


def channel_names(scaling: BandScaling, settings: FeatureSettings) -> tuple[str, ...]:
    """Name the channels in use, the colour ones first."""
    return (() if settings.colour == "none" else colour_names(scaling, settings)) + texture_names(settings)


def texture_names(settings: FeatureSettings) -> tuple[str, ...]:
    """Name the channels that follow the colour ones."""
    return gabor_names(settings) + difference_names(settings)


def channel_wavelengths(channels: int, settings: FeatureSettings) -> tuple[float, ...]:
    """Return the wavelength of each Gabor channel, and 0 for the others."""
    gabor = tuple(wavelength for wavelength in settings.wavelengths for _ in range(settings.orientations))
    return (0.0,) * (channels - len(texture_names(settings))) + gabor + (0.0,) * len(difference_names(settings))


def channel_windows(channels: int, features: FeatureSettings, sites: SiteSettings) -> tuple[int, ...]:
    """Return the side of each channel's window."""
    windows = dict(zip(features.wavelengths, sites.texture_windows, strict=False))
    return tuple(windows.get(wavelength, sites.window) for wavelength in channel_wavelengths(channels, features))


def describe(tiles: Sequence[Tile], settings: FeatureSettings) -> Described:
    """Filter the tiles, and bin them all alike."""
    scaling = fit_scaling(tiles)
    planes = [filter_tile(tile, scaling, settings) for tile in tiles]
    binning = binning_for(planes, scaling, settings)
    return Described(scaling, binning, tuple(bin_tile(each, binning) for each in planes))


def filter_tile(tile: Tile, scaling: BandScaling, settings: FeatureSettings) -> Planes:
    """Convert a tile's colours and filter its lightness."""
    colour, channels = _filtered(tile, scaling, settings)
    return Planes(colour, tuple(channels), tile.valid)


def filter_and_bin(tile: Tile, scaling: BandScaling, binning: Binning, settings: FeatureSettings) -> Channels:
    """Bin each channel as soon as it is made, which takes far less memory than holding them all."""
    return _binned(*_filtered(tile, scaling, settings), tile.valid, binning)


def _filtered(
    tile: Tile, scaling: BandScaling, settings: FeatureSettings
) -> tuple[tuple[Float32, ...], Iterator[Float32]]:
    colour, light = colour_planes(tile, scaling, settings)
    used = () if settings.colour == "none" else colour
    return colour, chain(used, gabor_magnitudes(light, settings), differences(light, settings))


def binning_for(tiles: Sequence[Planes], scaling: BandScaling, settings: FeatureSettings) -> Binning:
    """Fit the bins to the valid pixels of some filtered tiles."""
    values = np.concatenate([probe([t.colour[0], *t.channels], t.valid, len(tiles))[1:] for t in tiles], axis=1)
    names = np.array(channel_names(scaling, settings))
    ranges = np.where(np.array(channel_wavelengths(len(names), settings)) > 0, LEAST_GABOR_RANGE, LEAST_RANGE)
    return fit_binning(values, ranges * scaling.steps.min(), names == "hue", settings.bins)


def bin_tile(planes: Planes, binning: Binning) -> Channels:
    """Replace each value by its bin."""
    return _binned(planes.colour, planes.channels, planes.valid, binning)


def _binned(colour: tuple[Float32, ...], channels: Iterable[Float32], valid: Bool | None, binning: Binning) -> Channels:
    rows, cols = colour[0].shape
    return Channels(colour, bin_planes(channels, binning, (rows, cols), valid), binning.bins, valid)
