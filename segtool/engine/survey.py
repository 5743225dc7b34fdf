"""A first look at an image: the scale at which each mode would take it, and the views on which to judge it."""

import numpy as np

from segtool.data.raster import Raster, Tile
from segtool.data.windows import read_all
from segtool.engine.sampling import draw_patches, has_data, no_valid_pixel
from segtool.engine.scaling import as_fraction, photograph_scale, scaled
from segtool.engine.valid_part import SMALL_PIXELS, valid_part
from segtool.features.scale import empty_octaves, fineness, octave_contrasts
from segtool.frozen import frozen
from segtool.settings.root import Settings

PATCHES = 24
# Fineness is 0.01 to 0.08 for most photographs of several megapixels, and 0.15 to 0.5 for most sharp textures.
SOFT, FINE = 0.08, 0.14
NEARLY = 2.5  # a soft image whose detail ends within this factor of a photograph's size is taken at that size
# A photograph grows softer as it gets more pixels, and a map or a slide does not. So an image's fineness times the
# reduction that objects needs is the detail that this mode would lose. For photographs it is about 0.3.
MOST_LOST_DETAIL = 1.0
MILD = 0.5  # a reduction to this scale leaves enough of a fine texture
LEAST_WINDOWED_PIXELS = 80 * 80  # fewer hold too few windows for the histograms of textures


@frozen
class Survey:
    """What the choice needs to know of one image."""

    scales: dict[str, float]  # for every mode
    unfit: tuple[str, ...]  # the modes that cannot do it justice, whatever it looks like
    views: tuple[list[Tile], ...]  # each is the whole image, perhaps reduced, or patches of it; none if a mode is given


def survey(raster: Raster, settings: Settings) -> Survey:
    """Look at the part of an image that holds data. With a given mode, read only what its scale depends on."""
    given = None if settings.input.scale == "auto" else float(as_fraction(settings.input.scale))
    scales = dict.fromkeys(("textures", "objects", "phases"), given or 1.0)
    if settings.mode == "phases" or (given and settings.mode != "auto"):
        return Survey(scales, (), ())
    part = scaled(valid_part(raster), given or 1)
    if part.info.rows * part.info.cols <= SMALL_PIXELS:
        return _survey_small(part, scales) if settings.mode == "auto" else Survey(scales, (), ())
    if given:
        return Survey(scales, ("objects",), (_patches(part),))
    scales["objects"] = photograph_scale(part.info)
    return (
        Survey(scales, (), ()) if settings.mode == "objects" else _survey_large(part, scales, settings.mode == "auto")
    )


def _survey_small(part: Raster, scales: dict[str, float]) -> Survey:
    if not has_data(tile := read_all(part)):
        raise no_valid_pixel(part.info)
    return Survey(scales, ("textures",) * (_valid_pixels(tile) < LEAST_WINDOWED_PIXELS), ([tile],))


def _survey_large(part: Raster, scales: dict[str, float], with_views: bool) -> Survey:
    """Fine detail that a reduction would blur into flat areas is judged from close up alone."""
    patches, reduced = _patches(part), scales["objects"]
    contrasts = octave_contrasts(patches)
    fine, detailed = fineness(contrasts, patches), max(0.5 ** empty_octaves(contrasts), reduced)
    if len(patches) < PATCHES:  # these are all the valid pixels, scattered over the frame
        return Survey(scales, ("objects",), (patches,))
    scales = scales | {"textures": reduced if fine < SOFT and detailed < min(1, NEARLY * reduced) else detailed}
    if not with_views:
        return Survey(scales, (), ())
    close = patches if detailed == 1 else _patches(scaled(part, detailed))
    if fine / reduced > MOST_LOST_DETAIL:
        return Survey(scales, ("objects",), (close,))
    if fine >= FINE and reduced < MILD:
        return Survey(scales, (), (close,))
    overview = read_all(scaled(part, reduced))
    if _valid_pixels(overview) < LEAST_WINDOWED_PIXELS:
        return Survey(scales, ("objects",), (close,))
    return Survey(scales, (), ([overview],) if detailed == reduced else ([overview], close))


def _patches(raster: Raster) -> list[Tile]:
    if not (patches := draw_patches(raster, PATCHES, np.random.default_rng(0))):
        raise no_valid_pixel(raster.info)
    return patches


def _valid_pixels(tile: Tile) -> int:
    return tile.shape[0] * tile.shape[1] if tile.valid is None else int(np.count_nonzero(tile.valid))
