"""JPEG 2000, VRT, ENVI and the other rasters that only GDAL reads, by windows."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.storage.formats import blocks
from segtool.storage.formats.alpha import settle_alpha
from segtool.storage.formats.gdal_access import Checked, checked_rasters, gdal_dataset
from segtool.storage.formats.gdal_facts import GdalFacts, gdal_window
from segtool.storage.formats.tiff_colours import Colours, largest_sample
from segtool.storage.limits import check_declared
from segtool.storage.source import (
    Contents,
    Reading,
    Samples,
    Source,
    both_valid,
    chosen_planes,
    decoding,
    held_if_small,
)

KEPT_STRIPS = 8  # the kept rows of a file that is stored line by line are decoded in this many parts


def open_gdal(path: Path, reading: Reading) -> Contents:
    """Open a raster. It is opened anew for each window, so that threads share nothing and GDAL's cache stays small."""
    name, rasters = str(path), checked_rasters(path)
    chosen_planes(name, 1, reading.page)
    with gdal_dataset(path) as dataset:
        _check_has_bands(name, dataset)
        (rows, cols), dtype = dataset.shape, np.result_type(*dataset.dtypes)
        facts, colours = GdalFacts.of(path.absolute(), dataset), _colours(dataset, dtype, reading.indices)
    files = {file for raster in rasters.values() for file in raster.files}
    check_declared(name, rows, cols, sum(file.stat().st_size for file in files))
    stored = _stored_reader(path, rasters, Window(0, 0, rows, cols), colours.samples, dtype)
    colours, notes = settle_alpha(colours, stored, rows, cols, reading)

    def read(window: Window) -> Samples:
        with decoding(name):
            values = stored(window)
            samples, valid = colours.interpret(values), facts.valid(window, values, reading.bands)
        return Samples(samples.values, both_valid(samples.valid, valid))

    source = Source(
        name,
        rows,
        cols,
        colours.bands,
        read,
        starts_with_rgb=colours.is_rgb,
        white=colours.white,
        georeference=facts.georeference,
        notes=notes + facts.notes,
    )
    return Contents.of(held_if_small(source, colours.samples * dtype.itemsize))


def _check_has_bands(name: str, dataset: Any) -> None:
    if not dataset.count:
        parts = ", ".join(part.rpartition(":")[2] for part in dataset.subdatasets[:8]) or "none"
        raise InputError(f"{name} is no single raster (it holds {parts}); choose one with gdal_translate -of VRT")


def _colours(dataset: Any, dtype: np.dtype[Any], indices: bool) -> Colours:
    meanings = [meaning.name for meaning in dataset.colorinterp]
    bits = int(dataset.tags(1, ns="IMAGE_STRUCTURE").get("NBITS", 8 * dtype.itemsize))
    palette = None
    if meanings[0] == "palette" and dataset.count == 1 and dtype.kind == "u" and not indices:
        palette = np.array([colour[:3] for colour in dataset.colormap(1).values()], np.uint8)
    model = PHOTOMETRIC.RGB if meanings[:3] == ["red", "green", "blue"] else PHOTOMETRIC.MINISBLACK
    alpha = meanings.index("alpha", 1) if "alpha" in meanings[1:] else None
    return Colours(model, dataset.count, largest_sample(dtype, bits), alpha, premultiplied=False, palette=palette)


def _stored_reader(
    path: Path, rasters: dict[Path, Checked], whole: Window, samples: int, dtype: np.dtype[Any]
) -> Callable[[Window], Array]:
    """Return a reader of (rows, cols, samples). A file that was cut short fails now, and not after hours of work."""
    read = partial(_read_stored, path.absolute(), dtype)
    if rasters[path].decoded_whole:
        values = read(whole)
        return lambda window: values[window.slices]
    for source in (source for source, checked in rasters.items() if checked.decoded_whole):
        with gdal_dataset(source) as dataset:
            dataset.read()  # in order: asked for a line past the end of a cut text grid, GDAL never answers
    read(Window(whole.rows - 1, whole.cols - 1, 1, 1))
    if any(checked.in_strips for checked in rasters.values()):
        return _keeping_strips(read, whole.rows, whole.cols, samples, dtype)
    return read


def _read_stored(path: Path, dtype: np.dtype[Any], window: Window) -> Array:
    with gdal_dataset(path) as dataset:
        if len(set(dataset.dtypes)) == 1:
            return np.moveaxis(dataset.read(window=gdal_window(window)), 0, 2)
        return np.dstack([dataset.read(band, window=gdal_window(window), out_dtype=dtype) for band in dataset.indexes])


def _keeping_strips(
    read: Callable[[Window], Array], rows: int, cols: int, samples: int, dtype: np.dtype[Any]
) -> Callable[[Window], Array]:
    """Return a reader whose neighbouring windows share the strips that were decoded."""
    width = min(cols, blocks.kept_columns(samples * dtype.itemsize))
    height = max(1, blocks.kept_rows(width * samples * dtype.itemsize) // KEPT_STRIPS)

    @lru_cache(KEPT_STRIPS + 1)
    def strip(row: int, col: int) -> Array:
        top, left = row * height, col * width
        return read(Window(top, left, min(height, rows - top), min(width, cols - left)))

    def read_window(window: Window) -> Array:
        result = np.empty((window.rows, window.cols, samples), dtype)
        across = blocks.overlaps(window.left, window.cols, width)
        down = blocks.overlaps(window.top, window.rows, height)
        for (col, from_cols, to_cols), (row, from_rows, to_rows) in product(across, down):
            result[to_rows, to_cols] = strip(row, col)[from_rows, from_cols]
        return result

    return read_window
