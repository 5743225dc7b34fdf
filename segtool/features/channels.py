"""A tile's colour and texture channels together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Bool, Float32
from segtool.data.features import Channels
from segtool.data.model import BandScaling
from segtool.data.raster import Tile
from segtool.data.sites import Binning
from segtool.features.bands import colour_names, colour_planes
from segtool.features.binning import bin_planes, fit_binning
from segtool.features.differences import difference_names, differences
from segtool.features.gabor import gabor_magnitudes, gabor_names
from segtool.features.probe import probe
from segtool.settings.features import FeatureSettings, SiteSettings

# The least range of a channel's bins, in rounding steps. Anything finer is rounding or compression noise.
LEAST_RANGE = 16
LEAST_GABOR_RANGE = 1


@dataclass(frozen=True)
class Planes:
    """A tile's channels before they are binned."""

    colour: tuple[Float32, ...]
    channels: tuple[Float32, ...]  # those in use; the coarse ones are reduced in size
    valid: Bool | None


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


def filter_tile(tile: Tile, scaling: BandScaling, settings: FeatureSettings) -> Planes:
    """Convert a tile's colours and filter its lightness."""
    colour, light = colour_planes(tile, scaling, settings)
    used = () if settings.colour == "none" else colour
    return Planes(colour, (*used, *gabor_magnitudes(light, settings), *differences(light, settings)), tile.valid)


def binning_for(tiles: Sequence[Planes], scaling: BandScaling, settings: FeatureSettings) -> Binning:
    """Fit the bins to the valid pixels of some filtered tiles."""
    values = np.concatenate([probe([t.colour[0], *t.channels], t.valid, len(tiles))[1:] for t in tiles], axis=1)
    names = np.array(channel_names(scaling, settings))
    ranges = np.where(np.isin(names, gabor_names(settings)), LEAST_GABOR_RANGE, LEAST_RANGE)
    return fit_binning(values, ranges * scaling.steps.min(), names == "hue", settings.bins)


def bin_tile(planes: Planes, binning: Binning) -> Channels:
    """Replace each value by its bin."""
    rows, cols = planes.colour[0].shape
    binned = bin_planes(planes.channels, binning, (rows, cols), planes.valid)
    return Channels(planes.colour, binned, binning.bins, planes.valid)
