"""What a caller passes in place of a file: an array, or an image of Pillow's."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.raster import Raster
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.formats.array_axes import array_contents, find_axes
from segtool.storage.formats.detection import open_contents
from segtool.storage.rasters import source_raster
from segtool.storage.source import Contents, Reading, Source, chosen_planes, decoding, noted, upright


def file_or_array(name: str, given: Path | ArrayLike, reading: Reading) -> Contents:
    """Open a file, or wrap what was passed in its place under this name."""
    return open_contents(given, reading) if isinstance(given, Path) else given_contents(name, given, reading)


def array_raster(array: ArrayLike, settings: InputSettings, mask: ArrayLike | None) -> Raster:
    """Wrap an array of one plane. It is never changed, and plain uint8 is not even copied."""
    source = given_contents("the image", array, Reading(settings.page, settings.bands)).only()
    marks = None if mask is None else given_contents("the mask", mask, Reading(indices=True)).only()
    return source_raster(source, settings, marks)


def given_contents(name: str, given: ArrayLike, reading: Reading) -> Contents:
    """Wrap an array of any real type and layout, without copying it. What a masked array hides is not valid."""
    if hasattr(given, "getbands"):
        chosen_planes(name, 1, reading.page)
        return Contents.of(_pillow_image(name, given, reading.indices))
    try:
        array = np.asarray(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array: {error}") from error
    hidden = getattr(given, "mask", None)  # asking np.ma would import it
    is_masked = isinstance(hidden, np.ndarray) and hidden.shape == array.shape
    return array_contents(name, array, find_axes(name, array, reading), hidden if is_masked else None, reading)


def _pillow_image(name: str, image: Any, indices: bool) -> Source:
    from segtool.storage.formats.pillow_images import orientation_of, pillow_source

    with decoding(name):
        source = upright(pillow_source(name, image, indices), orientation_of(image))
        if getattr(image, "is_animated", False) and image.format != "MPO":
            return noted(source, "Only the image's current frame was read; pass the file's path for all of them.")
    return source
