"""Which of a TIFF's pages are planes, which are channels, and which are only previews."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Stack
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.source import StackError, chosen_planes

IMAGEJ_COLOURS = 7  # more channels than ImageJ can blend may be planes whose writer named no axes
PREVIEW_SHARE = 0.5  # a later image with at most this share of the first one's pixels is a preview or slide label


@frozen
class Plane:
    """One image of a file."""

    series: Any
    pages: list[int]  # in the series; one for each channel


@frozen
class Layout:
    """The planes to read, and what they form."""

    planes: list[Plane]
    stack: Stack | None = None
    notes: tuple[str, ...] = ()


def find_planes(name: str, tiff: Any, page: int | None) -> Layout:
    """Return one page, counted in the file's order, or all planes, with depth changing fastest."""
    images = [series for series in tiff.series if not series.keyframe.is_mask]
    images = [series for series in images if not series.keyframe.is_reduced] or images[:1]
    if not images or not images[0].size:
        raise InputError(f"{name} is damaged or cut short: it holds no image")
    if page is not None:
        planes = _in_file_order(images)
        return Layout([planes[chosen_planes(name, len(planes), page)[0]]])
    kept = [series for series in images if _area(series) > PREVIEW_SHARE * _area(images[0])]
    notes = ("The file's smaller images were passed over; --page reads them.",) * (len(kept) < len(images))
    planes = _in_file_order(kept)
    if kept[0].kind == "imagej" and len(planes) == 1 and len(planes[0].pages) > IMAGEJ_COLOURS:
        notes += (f"The file calls its {len(planes[0].pages)} pages channels, so they are bands and not a stack.",)
    if len(planes) == 1:
        return Layout(planes, None, notes)
    table, axes = _page_table(kept[0])
    shape = table.shape[:-1]
    if len(kept) > 1:  # a program that appends page after page may make a series of each
        kinds = {(series.shape, series.dtype, series.keyframe.photometric) for series in kept}
        if len(kinds) > 1 or axes or kept[0].kind == "ome":
            raise StackError(f"{name} holds {len(planes)} planes that form no single stack; choose one with --page")
        axes, shape = "I", (len(kept),)
    unnamed = [axis for axis in axes if axis not in "TZ"]
    if len(axes) > 2 or len(unnamed) > 1:
        raise StackError(
            f"{name} has {' × '.join(map(str, shape))} planes, and does not say which axes are time, depth and "
            "channels; choose one with --page, or save it with its axes as ImageJ or OME-TIFF"
        )
    if unnamed:
        taken, meaning = ("T", "time") if "Z" in axes else ("Z", "depth")
        notes += (
            f"The file does not say what its {shape[axes.index(unnamed[0])]} pages are; they were taken as {meaning}.",
        )
        axes = axes.replace(unnamed[0], taken)
    if axes == "ZT":
        planes = [planes[index] for index in np.arange(len(planes)).reshape(shape).T.flat]
        axes, shape = "TZ", shape[::-1]
    return Layout(planes, Stack(axes, shape), notes)


def _area(series: Any) -> int:
    return int(series.keyframe.imagelength * series.keyframe.imagewidth)


def _in_file_order(images: list[Any]) -> list[Plane]:
    tables = [(series, _page_table(series)[0]) for series in images]
    return [Plane(series, pages) for series, table in tables for pages in table.reshape(-1, table.shape[-1]).tolist()]


def _page_table(series: Any) -> tuple[Array, str]:
    """Return a series' page numbers with channels last, and the letters of the other axes that are longer than 1."""
    pages = series.size // max(series.keyframe.size, 1)
    if pages > Path(series.parent.filehandle.path).stat().st_size:
        raise ValueError("it declares more planes than it has bytes")
    leading = next(axes for axes in range(series.ndim + 1) if prod(series.shape[:axes]) == pages)
    table = np.arange(pages).reshape(series.shape[:leading]).squeeze()
    axes = "".join(axis for axis, length in zip(series.axes[:leading], series.shape, strict=False) if length > 1)
    if "C" not in axes:
        return table[..., None], axes
    return np.moveaxis(table, axes.index("C"), -1), axes.replace("C", "", 1)
