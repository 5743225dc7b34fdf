"""The working resolution: choosing it, and seeing an image at it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from segtool.data.model import InitialLabels, Model
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import ceil_div, crop, grow, read_all, split, within
from segtool.engine.sampling import draw_patches
from segtool.features.resampling import resample
from segtool.features.scale import empty_octaves, fineness, octave_contrasts
from segtool.modes.objects.fitting import is_scene
from segtool.settings.root import Settings

# A scale is a fraction p/q, so that blocks of q input pixels become p working ones whichever window is read.
LARGEST_BLOCK = 100
SMALL_PIXELS = 330_000  # images up to this size are taken as they are
PHOTOGRAPH_PIXELS = 481 * 321  # the size for which edge-bounded regions are tuned
SURVEY_PATCHES = 24
# Fineness is 0.01 to 0.08 for most photographs of several megapixels, and 0.15 to 0.5 for most sharp textures.
SOFT, FINE = 0.08, 0.14
NEARLY = 2.5  # a soft image whose detail ends within this factor of a photograph's size is taken at that size
CLOSE_UP_SIDE = 1024
SAMPLES_AT_ONCE = 2**23  # of the input, which bounds the memory of a strong reduction


def choose_scale(raster: Raster, settings: Settings) -> float:
    """Return the scale at which to fit an image."""
    if settings.input.scale != "auto":
        return float(as_fraction(settings.input.scale))
    info = raster.info
    if info.georeference is not None or info.rows * info.cols <= SMALL_PIXELS:
        return 1.0
    as_photograph = photograph_scale(info)
    if settings.scene.regions == "always":
        return as_photograph
    contrasts = octave_contrasts(draw_patches(raster, SURVEY_PATCHES, np.random.default_rng(0)))
    as_texture = max(0.5 ** empty_octaves(contrasts), as_photograph)
    overview = read_all(scaled(raster, as_photograph))
    judging = replace(settings, scene=replace(settings.scene, regions="auto"))
    fine = fineness(contrasts, overview)
    if is_scene(overview, judging):
        # Fine textures blur into flat areas and pass for a photograph, so they get a second look from close up.
        reduce = fine < FINE or is_scene(_close_up(scaled(raster, as_texture)), judging)
    else:
        reduce = fine < SOFT and as_texture < min(1, NEARLY * as_photograph)
    return as_photograph if reduce else as_texture


def _close_up(raster: Raster) -> Tile:
    """Return the middle of an image."""
    info = raster.info
    rows, cols = min(info.rows, CLOSE_UP_SIDE), min(info.cols, CLOSE_UP_SIDE)
    return raster.read(Window((info.rows - rows) // 2, (info.cols - cols) // 2, rows, cols))


def labelling_scale(model: Model, info: RasterInfo, start: InitialLabels | None, settings: Settings) -> float:
    """Return the scale at which to label an image. With a `start`, it is the image that the model was fitted on."""
    if start is not None:
        return model.scale
    if settings.input.scale != "auto":
        return float(as_fraction(settings.input.scale))
    return photograph_scale(info) if model.by_regions else model.scale


def photographs(rasters: Sequence[Raster], settings: Settings) -> list[Raster]:
    """Return a seeded choice of as many images as fit the sample whole, each at the scale that it is labelled at."""
    chosen: dict[int, Raster] = {}
    room = settings.tiling.sample_pixels
    for index in np.random.default_rng(settings.seed).permutation(len(rasters)).tolist():
        raster, given = rasters[index], settings.input.scale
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


@dataclass(frozen=True)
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
