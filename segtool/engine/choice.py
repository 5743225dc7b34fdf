"""The choice of mode and of working resolution."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

import numpy as np

from segtool.data.raster import Raster, Tile, Window
from segtool.data.windows import read_all
from segtool.engine.recognition import is_photograph
from segtool.engine.sampling import draw_patches
from segtool.engine.scaling import as_fraction, photograph_scale, scaled
from segtool.engine.valid_part import SMALL_PIXELS
from segtool.features.bands import brightness
from segtool.features.scale import empty_octaves, fineness, octave_contrasts
from segtool.settings.root import Settings

VOTERS = 5  # images of a collection, evenly spread over it
SURVEY_PATCHES = 24
# Fineness is 0.01 to 0.08 for most photographs of several megapixels, and 0.15 to 0.5 for most sharp textures.
SOFT, FINE = 0.08, 0.14
NEARLY = 2.5  # a soft image whose detail ends within this factor of a photograph's size is taken at that size
CLOSE_UP_SIDE = 1024


@dataclass(frozen=True)
class Choice:
    """How some images are to be fitted."""

    mode: str
    scale: float
    notes: tuple[str, ...] = ()


def choose_mode(rasters: Sequence[Raster], settings: Settings) -> Choice:
    """Let a few of the images vote. A tie goes to textures, and to the finer scale."""
    if settings.mode == "phases":  # its classes may be a pixel wide
        return Choice("phases", 1.0 if settings.input.scale == "auto" else float(as_fraction(settings.input.scale)))
    voters = sorted({round(voter * (len(rasters) - 1) / (VOTERS - 1)) for voter in range(VOTERS)})
    votes = [_vote(rasters[index], settings) for index in voters]
    mode = "objects" if 2 * sum(vote.mode == "objects" for vote in votes) > len(votes) else "textures"
    return Choice(mode, median_high(vote.scale for vote in votes if vote.mode == mode))


def _vote(raster: Raster, settings: Settings) -> Choice:
    scale = choose_scale(raster, settings)
    if settings.mode != "auto":
        return Choice(settings.mode, scale)
    working = scaled(raster, scale)
    eligible = working.info.rows * working.info.cols <= SMALL_PIXELS and raster.info.georeference is None
    return Choice("objects" if eligible and is_scene(read_all(working)) else "textures", scale)


def is_scene(tile: Tile) -> bool:
    """Whether a tile looks like a photograph."""
    return is_photograph(brightness(tile), tile.valid)


def choose_scale(raster: Raster, settings: Settings) -> float:
    """Return the scale at which to fit an image."""
    if settings.input.scale != "auto":
        return float(as_fraction(settings.input.scale))
    info = raster.info
    if info.georeference is not None or info.rows * info.cols <= SMALL_PIXELS:
        return 1.0
    as_photograph = photograph_scale(info)
    if settings.mode == "objects":
        return as_photograph
    contrasts = octave_contrasts(draw_patches(raster, SURVEY_PATCHES, np.random.default_rng(0)))
    as_texture = max(0.5 ** empty_octaves(contrasts), as_photograph)
    overview = read_all(scaled(raster, as_photograph))
    fine = fineness(contrasts, overview)
    if is_scene(overview):
        # Fine textures blur into flat areas and pass for a photograph, so they get a second look from close up.
        reduce = fine < FINE or is_scene(_close_up(scaled(raster, as_texture)))
    else:
        reduce = fine < SOFT and as_texture < min(1, NEARLY * as_photograph)
    return as_photograph if reduce else as_texture


def _close_up(raster: Raster) -> Tile:
    """Return the middle of an image."""
    info = raster.info
    rows, cols = min(info.rows, CLOSE_UP_SIDE), min(info.cols, CLOSE_UP_SIDE)
    return raster.read(Window((info.rows - rows) // 2, (info.cols - cols) // 2, rows, cols))
