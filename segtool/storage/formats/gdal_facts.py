"""What GDAL says of a file and its side files: its place, its nodata values and its masks."""

from pathlib import Path
from typing import Any

import numpy as np
from rasterio import RasterioIOError
from rasterio.enums import MaskFlags

from segtool.data.arrays import Array, Bool
from segtool.data.raster import Georeference, Window
from segtool.frozen import frozen
from segtool.storage.formats.gdal_access import UnknownFormatError, checked_rasters, gdal_dataset
from segtool.storage.source import in_any_band

FLOAT_TOLERANCE = 4 * 2.0**-23  # within this share of a nodata value, GDAL takes a float for it


@frozen
class GdalFacts:
    """GDAL's answers about one file."""

    path: Path
    georeference: Georeference | None = None
    nodata: tuple[float | None, ...] = ()  # of each band
    masked_bands: tuple[int, ...] = ()  # from 1: those whose masks are stored, and so must be read
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, path: Path, dataset: Any) -> "GdalFacts":
        """Ask an open dataset. Alpha is left to the reader, since a band that is tagged so may be none."""
        flags = [set(band) for band in dataset.mask_flag_enums]
        values = zip(dataset.nodatavals, flags, strict=True)
        nodata = tuple(value if band == {MaskFlags.nodata} else None for value, band in values)
        if MaskFlags.per_dataset in flags[0] and MaskFlags.alpha not in flags[0]:
            masked: tuple[int, ...] = (1,)
        else:
            masked = tuple(index for index, band in enumerate(flags, 1) if not band)
        if dataset.crs or not dataset.transform.is_identity:
            place = Georeference(dataset.crs.to_wkt() if dataset.crs else None, dataset.transform[:6])
            return cls(path, place, nodata, masked)
        notes = ("The file's ground control points are not carried over.",) if dataset.gcps[0] else ()
        return cls(path, None, nodata, masked, notes)

    def valid(self, window: Window, stored: Array | None, bands: tuple[int, ...]) -> Bool | None:
        """Return which pixels of a window have data, given the bands in use.

        Nodata is looked for in `stored`, the window's (rows, cols, bands) samples, which saves decoding them twice.
        """
        if self.masked_bands:
            with gdal_dataset(self.path) as dataset:
                masks: Array = dataset.read_masks(list(self.masked_bands), window=gdal_window(window))
            return ~in_any_band(np.moveaxis(masks == 0, 0, 2))
        if all(value is None for value in self.nodata):
            return None
        if stored is None:
            with gdal_dataset(self.path) as dataset:
                stored = np.moveaxis(dataset.read(window=gdal_window(window)), 0, 2)
        # The channels of an OME file are pages, of which GDAL sees the first.
        nodata = [self.nodata[band % len(self.nodata)] for band in range(stored.shape[2])]
        voids = np.array([_is_nodata(stored[..., band], value) for band, value in enumerate(nodata)])
        if stored.itemsize == 1 or 0 in nodata:  # also an ordinary value, of deep shadow or snow, in a single band
            return in_any_band(np.moveaxis(~voids[[value is not None for value in nodata]], 0, 2))
        used = [band - 1 for band in bands if band <= len(voids)] or slice(None)
        return ~in_any_band(np.moveaxis(voids[used], 0, 2))


def ask_gdal(path: Path, *, needed: bool) -> GdalFacts:
    """Ask about a file that another reader decodes. Unless the answer is `needed`, GDAL may fail to open it."""
    try:
        checked_rasters(path)
        with gdal_dataset(path) as dataset:
            return GdalFacts.of(path.absolute(), dataset)
    except (RasterioIOError, UnknownFormatError) as error:
        if needed:
            raise
        return GdalFacts(path, notes=(f"The side files were not used, because GDAL could not read them: {error}",))


def gdal_window(window: Window) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return a window as rasterio takes it."""
    return (window.top, window.top + window.rows), (window.left, window.left + window.cols)


def _is_nodata(values: Array, nodata: float | None) -> Bool:
    if nodata is None:
        return np.zeros(values.shape, bool)
    if values.dtype.kind != "f":
        return values == int(nodata)
    if not np.isfinite(nodata):
        return np.isnan(values) if np.isnan(nodata) else values == nodata
    with np.errstate(over="ignore", invalid="ignore"):
        return np.abs(values - nodata) <= FLOAT_TOLERANCE * abs(nodata)
