"""TIFF in all its kinds: which of a file's pages make up the image, and what its tags say."""

import struct
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.storage.formats.georeference import read_georeference
from segtool.storage.formats.tiff_blocks import page_reader
from segtool.storage.formats.tiff_colours import Colours
from segtool.storage.limits import check_decoded
from segtool.storage.source import (
    Samples,
    Source,
    array_source,
    both_valid,
    choose_plane,
    decoding,
    upright,
    windows_of,
)

GEO_TAGS = (33550, 33922, 34264, 34735)  # pixel scale, tie points, transformation, keys
NODATA_TAG = 42113  # tifffile's own reading of it gives 0 for some values
NEEDED_TAGS = {270, 320, 34736, 34737, *GEO_TAGS, NODATA_TAG}  # the axes' description, the palette, the keys' values
NARROW_PAGE = 16  # columns; no stack of images is this narrow
HELD_BYTES = 2**26  # a smaller image is decoded once, and not window by window
PREVIEW_SHARE = 0.5  # a later image with at most this share of the first one's pixels is a preview or slide label


@dataclass(frozen=True)
class Plane:
    """One image of a file."""

    series: Any
    pages: list[int]  # in the series; one for each channel


def open_tiff(path: Path, page: int | None, indices: bool) -> Source:
    """Open one plane, to be read by windows if it is large."""
    name = str(path)
    with tifffile.TiffFile(path) as tiff:
        _check_whole(name, tiff)
        if tiff.series and _has_bands_last(array := tiff.series[0]):
            choose_plane(name, 1, page)
            rows, cols, bands = array.shape
            check_decoded(name, rows, cols, bands * array.dtype.itemsize)
            return array_source(name, array.asarray())
        plane, notes = _choose(name, tiff, page)
        tags = plane.series.keyframe
        channels = [page_reader(name, plane.series, index) for index in plane.pages]
        masks = [page_reader(name, series, 0) for series in tiff.series if _is_mask_of(series.keyframe, tags)]
        colours = Colours.of(name, tags, indices)
        nodata = tags.tags.valueof(NODATA_TAG)
        orientation = tags.tags.valueof("Orientation", 1)
        georeference, remarks = read_georeference(path, tagged=any(code in tags.tags for code in GEO_TAGS))

    def read(window: Window) -> Samples:
        with decoding(name):
            parts = [colours.interpret(channel(window)) for channel in channels]
            valid = both_valid(parts[0].valid, masks[0](window)[..., 0] != 0 if masks else None)
        return Samples(np.concatenate([part.values for part in parts], axis=2) if parts[1:] else parts[0].values, valid)

    source = Source(
        name,
        tags.imagelength,
        tags.imagewidth,
        colours.bands * len(channels),
        read,
        starts_with_rgb=colours.is_rgb,
        white=colours.white,
        nodata=None if nodata is None or colours.palette is not None else float(nodata.replace(",", ".")),
        georeference=georeference,
        notes=notes + remarks,
    )
    if tags.nbytes * len(channels) <= HELD_BYTES:
        source = replace(source, read=windows_of(read(source.whole)))
    return source if georeference else upright(source, orientation)  # a transform refers to the stored pixels


def _check_whole(name: str, tiff: Any) -> None:
    """Refuse a file that has lost pages or tags. tifffile goes on without them, and so without bands or a mask."""
    if not tiff.pages:
        return
    file, layout, first = tiff.filehandle, tiff.tiff, tiff.pages.first
    if (link := tiff.pages.next_page_offset) is not None:
        file.seek(link)
        if file.read(layout.offsetsize) != bytes(layout.offsetsize):  # the last page links to 0
            raise InputError(f"{name} is damaged or cut short: its list of pages breaks off")
    file.seek(first.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    for code, _ in struct.iter_unpack(f"{layout.byteorder}H{layout.tagsize - 2}s", file.read(count * layout.tagsize)):
        if code in NEEDED_TAGS and code not in first.tags:
            raise InputError(f"{name} is damaged or cut short: its tag {code} cannot be read")


def _has_bands_last(series: Any) -> bool:
    """Whether tifffile was given a (rows, cols, bands) array, and for want of a hint wrote a page for each row."""
    unlabelled = series.kind == "shaped" and series.axes == "QYX"
    return unlabelled and series.shape[2] <= NARROW_PAGE < min(series.shape[:2])


def _choose(name: str, tiff: Any, page: int | None) -> tuple[Plane, tuple[str, ...]]:
    images = [series for series in tiff.series if not series.keyframe.is_mask]
    images = [series for series in images if not series.keyframe.is_reduced] or images[:1]
    if not images or not images[0].size:
        raise InputError(f"{name} is damaged or cut short: it holds no image")
    areas = [series.keyframe.imagelength * series.keyframe.imagewidth for series in images]
    previews = [area <= PREVIEW_SHARE * areas[0] for area in areas]
    tables = [_page_table(series) for series in images]
    counts = [len(table) for table, preview in zip(tables, previews, strict=True) if page or not preview]
    index = choose_plane(name, sum(counts), page)
    which = int(np.searchsorted(np.cumsum(counts), index, side="right"))
    notes = ("The file's smaller images were passed over; --page reads them.",) if any(previews) and not page else ()
    return Plane(images[which], tables[which][index - sum(counts[:which])].tolist()), notes


def _page_table(series: Any) -> Any:
    """Return a series' page numbers as (planes, channels). OME and ImageJ metadata say which axis is which."""
    pages = series.size // max(series.keyframe.size, 1)
    if pages > Path(series.parent.filehandle.path).stat().st_size:
        raise ValueError("it declares more planes than it has bytes")
    leading = next(axes for axes in range(series.ndim + 1) if prod(series.shape[:axes]) == pages)
    table = np.arange(pages).reshape(series.shape[:leading])
    if "C" not in series.axes[:leading]:
        return table.reshape(-1, 1)
    table = np.moveaxis(table, series.axes.index("C"), -1)
    return table.reshape(-1, table.shape[-1])


def _is_mask_of(page: Any, image: Any) -> bool:
    return bool(page.is_mask) and (page.imagelength, page.imagewidth) == (image.imagelength, image.imagewidth)
