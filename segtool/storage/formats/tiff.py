"""TIFF in all its kinds. tifffile decodes the pixels, and GDAL says where they lie and which of them have data."""

import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tifffile

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.storage.formats.alpha import settle_alpha
from segtool.storage.formats.calibration import read_calibration
from segtool.storage.formats.side_files import side_files
from segtool.storage.formats.tiff_blocks import StoredPage
from segtool.storage.formats.tiff_colours import JPEG, Colours
from segtool.storage.formats.tiff_planes import find_planes
from segtool.storage.limits import check_declared, check_decoded
from segtool.storage.source import (
    Contents,
    Reading,
    Samples,
    Source,
    array_source,
    both_valid,
    chosen_planes,
    decoding,
    held_if_small,
    noted,
    opened_on_demand,
    upright,
)

if TYPE_CHECKING:
    from segtool.storage.formats.gdal_facts import GdalFacts

GDAL_TAGS = (33550, 33922, 34264, 34735, 42112, 42113)  # pixel scale, tie points, transform, keys, metadata, nodata
NEEDED_TAGS = {270, 320, 34736, 34737, *GDAL_TAGS}  # also the axes' description, the palette and the keys' values
NARROW_PAGE = 16  # columns; no stack of images is this narrow


def open_tiff(path: Path, reading: Reading) -> Contents:
    """Open a file's planes, to be read by windows if they are large. The file itself is closed again."""
    name = str(path)
    with tifffile.TiffFile(path) as tiff:
        _check_whole(name, tiff)
        if tiff.series and _has_bands_last(tiff.series[0]):
            return _bands_last(name, tiff.series[0], reading)
        layout = find_planes(name, tiff, reading.page)
        series = layout.planes[0].series
        tags = series.keyframe
        rows, cols, channels = tags.imagelength, tags.imagewidth, len(layout.planes[0].pages)
        check_declared(name, rows, cols, path.stat().st_size, len(layout.planes))
        pages = [[StoredPage.of(name, plane.series, index) for index in plane.pages] for plane in layout.planes]
        colours = Colours.of(name, tags, reading.indices)
        calibration = read_calibration(tiff, series)
        orientation = tags.tags.valueof("Orientation", 1)
        facts = _ask_gdal(path, tiff) if tags.shape == tiff.pages.first.shape else None  # GDAL sees the first page
    fill = (facts.nodata[0] or 0) if facts and facts.nodata else 0
    colours, alpha_notes = settle_alpha(colours, pages[len(pages) // 2][0].reader(fill), rows, cols, reading)

    def read(readers: list[Callable[[Window], Array]], window: Window) -> Samples:
        with decoding(name):
            stored = [reader(window) for reader in readers]
            parts = [colours.interpret(channel) for channel in stored]
            valid = both_valid(parts[0].valid, facts.valid(window, _joined(stored), reading.bands) if facts else None)
        if calibration.bar_rows:
            above_bar = np.arange(window.top, window.top + window.rows) < rows - calibration.bar_rows
            valid = both_valid(valid, np.repeat(above_bar[:, None], window.cols, axis=1))
        return Samples(_joined([part.values for part in parts]), valid)

    def open_plane(index: int) -> Source:
        with decoding(name):
            readers = [page.reader(fill) for page in pages[index]]
        source = Source(
            name,
            rows,
            cols,
            colours.bands * channels,
            lambda window: read(readers, window),
            starts_with_rgb=colours.is_rgb,
            white=colours.white,
            georeference=facts.georeference if facts else None,
            notes=layout.notes + alpha_notes + calibration.notes + (facts.notes if facts else ()),
            pixel_size=calibration.pixel_size,
            stack=layout.stack and replace(layout.stack, seconds_per_frame=calibration.seconds_per_frame),
            lossy=tags.compression in JPEG,
        )
        return upright(held_if_small(source, channels * tags.samplesperpixel * tags.dtype.itemsize), orientation)

    return opened_on_demand(len(pages), open_plane)


def _joined(channels: list[Array]) -> Array:
    return np.concatenate(channels, axis=2) if channels[1:] else channels[0]


def _ask_gdal(path: Path, tiff: Any) -> "GdalFacts | None":
    """GDAL is slow to load, so it is asked only about a file of which it has something to say."""
    masks = [series for series in tiff.series if series.keyframe.is_mask]
    for mask in masks:
        StoredPage.of(str(path), mask, 0)  # refuses one that was cut short
    tagged = bool(masks) or any(code in tiff.pages.first.tags for code in GDAL_TAGS)
    if not tagged and not side_files(path, "Tiff"):
        return None
    from segtool.storage.formats.gdal_facts import ask_gdal

    return ask_gdal(path, needed=tagged)


def _check_whole(name: str, tiff: Any) -> None:
    """Refuse a file that has lost pages or tags. tifffile goes on without them, and so without bands or a mask."""
    if not tiff.pages:
        return
    file, layout, first = tiff.filehandle, tiff.tiff, tiff.pages.first
    if (link := tiff.pages.next_page_offset) is not None:
        file.seek(link)
        if file.read(layout.offsetsize) != bytes(layout.offsetsize):  # the last page links to 0
            raise InputError(f"{name} is damaged or cut short: its list of pages breaks off")
    # ImageJ may describe only the first page, which tifffile then takes for the image if others are missing.
    declared = (tiff.imagej_metadata or {}).get("images", 1)
    if len(tiff.pages) == 1 and first.is_final and 2 * first.nbytes < file.size < declared * first.nbytes:
        raise InputError(f"{name} is damaged or cut short: it does not hold all of its {declared} planes")
    file.seek(first.offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    for code, _ in struct.iter_unpack(f"{layout.byteorder}H{layout.tagsize - 2}s", file.read(count * layout.tagsize)):
        if code in NEEDED_TAGS and code not in first.tags:
            raise InputError(f"{name} is damaged or cut short: its tag {code} cannot be read")


def _has_bands_last(series: Any) -> bool:
    """Whether tifffile was given a (rows, cols, bands) array, and for want of a hint wrote a page for each row."""
    unlabelled = series.kind == "shaped" and series.axes == "QYX"
    return unlabelled and series.shape[2] <= NARROW_PAGE < min(series.shape[:2])


def _bands_last(name: str, series: Any, reading: Reading) -> Contents:
    chosen_planes(name, 1, reading.page)
    rows, cols, bands = series.shape
    check_decoded(name, rows, cols, bands * series.dtype.itemsize)
    note = f"The file's {rows} narrow pages were taken as the rows of an image with {bands} bands."
    return Contents.of(noted(array_source(name, series.asarray()), note))
