"""What a survey says of one image's light, before any model is consulted."""

from functools import cached_property

import numpy as np

from segtool.data.arrays import Float32
from segtool.data.light import Shading, Units
from segtool.data.raster import Raster, Window
from segtool.data.survey import Survey
from segtool.engine.surround import Surrounded
from segtool.features.exposure import Appearance
from segtool.features.levels import byte_white, common_range, find_units
from segtool.features.looks import take_looks
from segtool.features.shading import evened
from segtool.features.surround import find_surround
from segtool.features.uneven_light import find_shading
from segtool.frozen import frozen
from segtool.settings.run import InputSettings
from segtool.storage.rasters import crop_window
from segtool.storage.source import Samples
from segtool.storage.survey import take_survey

PROBES = 8192  # pixels


@frozen
class Study:
    """An image's survey without its blank surround, and what follows from that. Samples are in its own units."""

    survey: Survey
    surround: Float32 | None
    shading: Shading | None
    stated_white: float | None  # by the settings, or by a type of 8 bits

    @cached_property
    def white(self) -> float | None:
        """White, if it is stated or the samples are those of an 8-bit picture."""
        return self.stated_white or byte_white(self._samples)

    @cached_property
    def units(self) -> Units:
        """What the samples are counted in."""
        dtype = self.survey.values.dtype.name
        if self.stated_white:
            return Units(dtype, self.stated_white, self.stated_white)
        return find_units(self._samples, dtype, self.white)

    @cached_property
    def probes(self) -> Float32:
        """(2, pixels, bands): evenly lit samples, and for each those of the pixel beside it, if that is valid."""
        survey, (rows, cols) = self.survey, self.survey.places(PROBES)
        beside = np.minimum(cols + 1, len(survey.cols) - 1)
        if survey.valid is not None:
            beside = np.where(survey.valid[rows, beside], beside, cols)
        samples = np.array([self._samples, survey.values[rows, beside]], np.float32)
        return evened(samples, self.shading, survey.rows[rows], survey.cols[cols])

    def appearance(self, ranges: Float32) -> Appearance | None:
        """Return what is compared between images, in shares of each band's range, unless the image is too small."""
        looks = take_looks(self.survey, self.shading, ranges)
        if looks is None:
            return None
        greys = self.probes[0] @ (1 / ranges / len(ranges))
        greys = np.clip(greys, *common_range(greys[:, None]))
        return Appearance(looks, float(greys.mean()), float(greys.std()))

    @cached_property
    def _samples(self) -> Float32:
        return self.survey.values[self.survey.places(PROBES)].astype(np.float32)


def study_image(
    raster: Raster, settings: InputSettings, *, surrounded: bool, usual_surround: Float32 | None = None
) -> Study | None:
    """Survey an image, or return None if it has no valid pixel. With `surrounded`, look for a blank surround."""
    survey = survey_raster(raster, settings)
    surround = find_surround(survey) if survey and surrounded else None
    surround = usual_surround if surround is None else surround
    if surround is not None:
        survey = survey_raster(Surrounded(raster, surround), settings)
    if survey is None:
        return None
    stated = settings.white_level != "auto" or survey.values.dtype == np.uint8
    shading = find_shading(survey) if settings.even_light else None
    return Study(survey, surround, shading, raster.info.white if stated else None)


def survey_raster(raster: Raster, settings: InputSettings) -> Survey | None:
    """Return a bounded part of an image that stands for all of it, or None if it has no valid pixel."""

    def read(window: Window) -> Samples:
        tile = raster.read(window)
        return Samples(tile.pixels, tile.valid)

    return take_survey(read, crop_window(raster.info, settings), raster.info.bands)
