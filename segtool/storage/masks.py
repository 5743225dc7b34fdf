"""Opening the mask of an image: on the image's grid, with one plane for all or one for each."""

from pathlib import Path

from numpy.typing import ArrayLike

from segtool.data.raster import RasterInfo, Window
from segtool.errors import InputError
from segtool.storage.arrays import file_or_array
from segtool.storage.grids import on_grid_of
from segtool.storage.soft_maps import bright_tone, brightest_band, is_soft, thresholded
from segtool.storage.source import Contents, Reading, Source, StackError
from segtool.storage.suffixes import SHAPE_SUFFIXES

JUDGED_SIDE = 4096  # whether a mask is soft is judged from its middle, of at most this many pixels each way


def open_masks(mask: Path | ArrayLike, image: Contents, page: int | None) -> list[Source]:
    """Return one mask, or as many as the image has planes. `page` is the plane of the image that was chosen."""
    grid = image.plane(0)
    if isinstance(mask, Path) and mask.suffix.lower() in SHAPE_SUFFIXES:
        from segtool.storage.shapes import polygon_mask

        return [polygon_mask(mask, grid)]
    masks = _chosen_planes("the mask", mask, page)
    if len(masks) not in (1, image.count):
        raise InputError(
            f"{masks[0].name} has {len(masks)} planes but {grid.name} has {image.count}; "
            "use a mask of one plane, or of as many"
        )
    tone = _soft_tone(masks[len(masks) // 2]) if isinstance(mask, Path) else None
    return [on_grid_of(grid, thresholded(plane, tone) if tone else plane) for plane in masks]


def open_map(name: str, given: Path | ArrayLike, image: Source | RasterInfo, page: int | None) -> list[Source]:
    """Return the planes of a map that was drawn over an image, with their stored values and on the image's grid."""
    return [on_grid_of(image, plane) for plane in _chosen_planes(name, given, page)]


def _chosen_planes(name: str, given: Path | ArrayLike, page: int | None) -> list[Source]:
    """One plane serves every page of a stack, and a stack of maps has one for each."""
    try:
        contents = file_or_array(name, given, Reading(indices=True))
    except StackError:
        if page is None:
            raise
        contents = None
    if contents is None or (page and contents.count > 1):
        contents = file_or_array(name, given, Reading(page, indices=True))
    return [contents.plane(index) for index in range(contents.count)]


def _soft_tone(mask: Source) -> float | None:
    """Return the value that stands for "keep" in a mask whose zeros are not all zero any more."""
    rows, cols = min(mask.rows, JUDGED_SIDE), min(mask.cols, JUDGED_SIDE)
    grey = brightest_band(mask.read(Window((mask.rows - rows) // 2, (mask.cols - cols) // 2, rows, cols)).values)
    if not is_soft(grey, mask.lossy):
        partly_seen = (rows, cols) != (mask.rows, mask.cols)
        return float(grey.max() or 255) if mask.lossy and partly_seen else None
    tone = bright_tone(grey)
    if tone is None and mask.lossy:
        raise InputError(
            f"{mask.name} has lossy compression and is not black and white, so its zeros are lost; use PNG"
        )
    return tone
