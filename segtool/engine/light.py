"""The stage before every mode: what the light of some images has in common, and what is particular to each.

Both are judged from a survey of the whole image before any tile is read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import chain
from typing import Any

import numpy as np

from segtool.data.light import Exposure, Levels, Light, Lighting, Units
from segtool.data.model import Model
from segtool.data.raster import Raster, RasterInfo
from segtool.engine.lit import UNFIT, LitRaster
from segtool.engine.study import Study, study_image, survey_raster
from segtool.engine.surround import Surrounded
from segtool.errors import InputError, ModelError
from segtool.features.band_mix import MANY_BANDS, fit_band_mix
from segtool.features.exposure import find_exposure, learn_looks, unfamiliar_share
from segtool.features.format1_levels import format1_levels
from segtool.features.levels import SAME_SCALE, depth_gains, fit_levels, plain_levels, to_shares
from segtool.frozen import frozen
from segtool.settings.run import InputSettings

STUDIED_IMAGES = 16  # of a collection, evenly spread over it


@frozen
class LitImages(Sequence[LitRaster]):
    """Some images under one light. Each is opened when it is first asked for, and checked against the first."""

    rasters: Sequence[Raster]
    light: Light
    settings: InputSettings
    lightings: dict[int, Lighting] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rasters)

    def __getitem__(self, index: int) -> LitRaster:  # type: ignore[override]
        raster = _checked(self.rasters, index)
        if index not in self.lightings:
            self.lightings[index] = _find_lighting(raster, self.light, self.settings)
        return _lit(raster, self.light, self.lightings[index])


def light_images(
    rasters: Sequence[Raster], settings: InputSettings, *, surround: bool = False, reusable: bool = True
) -> LitImages:
    """Fit the light of some images.

    With `surround`, a blank surround that most have is set apart as no data. Unless the light is to be `reusable`, the
    looks of a lone image are not learnt, as only other images would be compared with them.
    """
    studies = _studies(rasters, settings, surround)
    first, is_rgb = next(studies), rasters[0].info.is_rgb
    bands = first.survey.values.shape[2]
    # The first image sets the units. Its levels serve to compare the others, and stand unless theirs differ.
    levels = plain_levels(first.white, bands) if first.white else fit_levels(first.probes[0], first.probes[1], is_rgb)
    ranges = levels.white - levels.black
    probed = bands > MANY_BANDS or (len(rasters) > 1 and not first.stated_white)
    looks, probes, surrounds, same_white = [], [], [], True
    for study in chain([first], studies):  # only a little is kept of each
        gain = np.float32(_depth_gains(study, first.units, settings)[0])
        looks.append(study.appearance(ranges / gain) if reusable or len(rasters) > 1 else None)
        probes += [study.probes * gain] if probed else []
        surrounds += [] if study.surround is None else [study.surround]
        if not first.stated_white:
            same_white &= bool(study.white and first.white and abs(study.white * gain / first.white - 1) < SAME_SCALE)
    known, exposures = learn_looks(looks, ranges, match=settings.match_exposure)
    mix = None
    if probed:  # pool the probes at one exposure, and thin them to as many as one image has
        pooled = np.hstack([each * at.gain + at.offset * ranges for each, at in zip(probes, exposures, strict=True)])
        pooled = np.ascontiguousarray(pooled[:, :: len(probes)])
        levels = levels if same_white else fit_levels(pooled[0], pooled[1], is_rgb)
        mix = fit_band_mix(*to_shares(pooled, levels)) if bands > MANY_BANDS else None
    light = Light(first.units, levels, mix, known, surrounds[0] if 2 * len(surrounds) >= len(looks) else None)
    own = Lighting(first.shading, first.surround, in_range=first.stated_white is not None)
    return LitImages(rasters, light, settings, {0: own} if len(rasters) == 1 else {})


def light_image(raster: Raster, model: Model[Any], settings: InputSettings, lighting: Lighting | None) -> LitRaster:
    """Return an image as a model's mode sees it. Its `lighting` is known if the model was just fitted to it."""
    if model.light is None:
        return _as_format1(raster, settings)
    # At another scale than the fit's the image has another magnification, so its blocks cannot be compared.
    light = (
        model.light
        if settings.scale in ("auto", model.settings.input.scale, model.scale)
        else replace(model.light, known=None)
    )
    return _lit(raster, light, lighting or _find_lighting(raster, light, settings))


def made_reusable(model: Model[Any], rasters: Sequence[Raster]) -> Model[Any]:
    """Return a model that was fitted to these images, with any looks that its fit did not learn."""
    if model.light is None or model.light.known is not None:
        return model
    known = light_images(rasters, model.settings.input, surround=model.light.surround is not None).light.known
    return replace(model, light=replace(model.light, known=known))


def check_bands(info: RasterInfo, bands: int, is_rgb: bool, owner: str) -> None:
    """Refuse an image whose bands are not those of `owner`."""
    if (info.bands, info.is_rgb) != (bands, is_rgb):
        raise ModelError(
            f"{info.name} {_bands(info.bands, info.is_rgb)} but {owner} {_bands(bands, is_rgb)}; "
            "choose like bands with --bands, or fit a model for each kind"
        )


def _bands(count: int, is_rgb: bool) -> str:
    return "is RGB" if is_rgb else "has 1 band" if count == 1 else f"has {count} bands that are not RGB"


def _checked(rasters: Sequence[Raster], index: int) -> Raster:
    raster, first = rasters[index], rasters[0].info
    check_bands(raster.info, first.bands, first.is_rgb, first.name)
    return raster


def _studies(rasters: Sequence[Raster], settings: InputSettings, surround: bool) -> Iterator[Study]:
    """Yield a study of the first image with data in each of a few equal parts of a collection."""
    found = False
    for part in np.array_split(np.arange(len(rasters)), min(len(rasters), STUDIED_IMAGES)):
        studies = (study_image(_checked(rasters, index), settings, surrounded=surround) for index in part.tolist())
        if study := next(filter(None, studies), None):
            found = True
            yield study
    if not found:
        raise InputError(f"{rasters[0].info.name} has no valid pixel")


def _depth_gains(study: Study, units: Units, settings: InputSettings) -> tuple[float, ...]:
    if settings.white_level != "auto":
        return (units.full_scale / settings.white_level,)
    return depth_gains(study.units, units)


def _find_lighting(raster: Raster, light: Light, settings: InputSettings) -> Lighting:
    study = study_image(raster, settings, surrounded=light.surround is not None, usual_surround=light.surround)
    if study is None:
        return Lighting(surround=light.surround)
    known, gains = light.known, _depth_gains(study, light.units, settings)
    lighting = Lighting(study.shading, study.surround, study.stated_white is not None, gains[0])
    seen = study.appearance(known.ranges / np.float32(gains[0])) if known else None
    if known is None or seen is None:
        return lighting
    # The less likely depth is taken only where it alone makes the image familiar.
    other = seen.at(Exposure(gains[-1] / gains[0]))
    if len(gains) > 1 and unfamiliar_share(other, known) < UNFIT < unfamiliar_share(seen, known):
        lighting, seen = replace(lighting, depth_gain=gains[-1]), other
    exposure = find_exposure(seen, known) if settings.match_exposure else Exposure()
    return replace(lighting, exposure=exposure, unfamiliar=unfamiliar_share(seen.at(exposure), known))


def _lit(raster: Raster, light: Light, lighting: Lighting) -> LitRaster:
    return LitRaster(raster if lighting.surround is None else Surrounded(raster, lighting.surround), light, lighting)


def _as_format1(raster: Raster, settings: InputSettings) -> LitRaster:
    """A model of format 1 knows no light: each image is divided by a white level of its own."""
    black, white = 0.0, raster.info.white
    survey = survey_raster(raster, settings) if settings.white_level == "auto" else None
    if survey and survey.values.dtype != np.uint8:
        black, white = format1_levels(survey.values if survey.valid is None else survey.values[survey.valid])
    levels = Levels(np.full(raster.info.bands, black, np.float32), np.full(raster.info.bands, white, np.float32))
    return LitRaster(raster, Light(Units("", white, white), levels, None, None, None), Lighting(in_range=True))
