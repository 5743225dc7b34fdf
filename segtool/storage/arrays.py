"""Arrays as rasters."""

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.raster import Raster
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.rasters import source_raster
from segtool.storage.source import Source, array_source, choose_plane, in_any_band


def array_raster(array: ArrayLike, settings: InputSettings, mask: ArrayLike | None) -> Raster:
    """Wrap an array of any real type and layout. It is never changed, and plain uint8 is not even copied."""
    source = given_source("the image", array)
    choose_plane(source.name, 1, settings.page)
    return source_raster(source, settings, None if mask is None else given_source("the mask", mask))


def given_source(name: str, given: ArrayLike) -> Source:
    """Wrap whatever a caller passed as an array. What a masked array hides is not valid."""
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array: {error}") from error
    hidden = getattr(given, "mask", None)  # asking np.ma would import it
    if isinstance(hidden, np.ndarray) and hidden.shape == array.shape:
        return array_source(name, array, ~in_any_band(np.atleast_3d(hidden)))
    return array_source(name, array)
