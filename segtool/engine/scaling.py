"""Seeing an image at a working resolution."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from segtool.data.model import InitialLabels, Model
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import ceil_div, crop, grow, split, whole, within
from segtool.engine.sampling import draw_sample
from segtool.engine.valid_part import SAMPLES_AT_ONCE, SMALL_PIXELS, valid_part, valid_window
from segtool.features.resampling import resample
from segtool.frozen import frozen
from segtool.modes import mode_named
from segtool.modes.base import Sample
from segtool.settings.root import Settings

# A scale is a fraction p/q, so that blocks of q input pixels become p working ones whichever window is read.
LARGEST_BLOCK = 100
PHOTOGRAPH_PIXELS = 481 * 321  # the size for which edge-bounded regions are tuned


def labelled_part(model: Model, raster: Raster, initial: InitialLabels | None) -> Raster:
    """Return the part of an image that a model labels. A mode that takes whole images takes only the valid part."""
    return valid_part(raster) if mode_named(model.mode).whole_images and initial is None else raster


def labelling_scale(model: Model, info: RasterInfo, initial: InitialLabels | None, settings: Settings) -> float:
    """Return the scale at which to label the `labelled_part`. With `initial`, the model was fitted on this image."""
    if initial is not None:
        return model.scale
    if settings.input.scale != "auto":
        return float(as_fraction(settings.input.scale))
    return photograph_scale(info) if mode_named(model.mode).whole_images else model.scale


def photograph_sample(rasters: Sequence[Raster], settings: Settings) -> Sample:
    """Return the sample for a mode that takes whole images."""
    sample = draw_sample(photographs(rasters, settings), settings)
    uncut = len(rasters) == 1 and valid_window(rasters[0]) == whole(rasters[0].info)
    return replace(sample, whole=sample.whole and uncut)


def photographs(rasters: Sequence[Raster], settings: Settings) -> list[Raster]:
    """Return a seeded choice of as many images as fit the sample whole, each as it is seen when it is labelled."""
    chosen: dict[int, Raster] = {}
    room = settings.tiling.sample_pixels
    for index in np.random.default_rng(settings.seed).permutation(len(rasters)).tolist():
        raster, given = valid_part(rasters[index]), settings.input.scale
        view = scaled(raster, photograph_scale(raster.info) if given == "auto" else given)
        room -= view.info.rows * view.info.cols
        if chosen and room < 0:
            break
        chosen[index] = view
    return [chosen[index] for index in sorted(chosen)]


def photograph_scale(info: RasterInfo) -> float:
    """Return the scale that brings an image down to the size of a small photograph."""
    pixels = info.rows * info.cols
    return 1.0 if pixels <= SMALL_PIXELS else float(as_fraction(math.sqrt(PHOTOGRAPH_PIXELS / pixels)))


def as_fraction(scale: float) -> Fraction:
    """Return the nearest scale that can be used."""
    return max(Fraction(scale).limit_denominator(LARGEST_BLOCK), Fraction(1, LARGEST_BLOCK))


def scaled(raster: Raster, scale: float | Fraction) -> Raster:
    """Return a view of an image at another resolution. Its last row and column may reach past the image."""
    ratio = scale if isinstance(scale, Fraction) else as_fraction(scale)
    return raster if ratio == 1 else _ScaledRaster(raster, ratio)


@frozen
class _ScaledRaster:
    source: Raster
    ratio: Fraction

    @property
    def info(self) -> RasterInfo:
        info = self.source.info
        rows, cols = math.ceil(info.rows * self.ratio), math.ceil(info.cols * self.ratio)
        place = info.georeference
        if place is not None:
            a, b, c, d, e, f = place.transform
            step = float(1 / self.ratio)
            place = replace(place, transform=(a * step, b * step, c, d * step, e * step, f))
        return replace(info, rows=rows, cols=cols, georeference=place)

    def read(self, window: Window) -> Tile:
        info = self.info
        side = math.ceil(math.sqrt(SAMPLES_AT_ONCE / info.bands) * self.ratio)
        pixels, valid = None, np.ones((window.rows, window.cols), np.bool_)
        for part in split(window, side):
            tile, place = self._read_part(part), within(part, window).slices
            if pixels is None:
                pixels = np.empty((window.rows, window.cols, info.bands), tile.pixels.dtype)
            pixels[place] = tile.pixels
            if tile.valid is not None:
                valid[place] = tile.valid
        assert pixels is not None
        return Tile(pixels, None if valid.all() else valid, info.white, info.is_rgb)

    def _read_part(self, window: Window) -> Tile:
        working, original = self.ratio.as_integer_ratio()
        reach = math.ceil(self.ratio) if self.ratio > 1 else 0  # interpolation looks at the next input pixel
        blocks = grow(window, reach, self.info, working)
        top, left = (start // working * original for start in (blocks.top, blocks.left))
        rows, cols = (ceil_div(length, working) * original for length in (blocks.rows, blocks.cols))
        tile = self.source.read(grow(Window(top, left, rows, cols), 0, self.source.info))
        return crop(resample(tile, self.ratio), within(window, blocks))
