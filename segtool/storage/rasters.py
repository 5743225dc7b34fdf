"""From a source to a raster: the choice of bands, one validity mask, and samples of a type that the pipeline takes.

Samples keep the file's units. Finding black and white among them is the work of `engine/light.py`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import RasterInfo, Tile, Window
from segtool.data.survey import Survey
from segtool.data.windows import within
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.settings.run import InputSettings
from segtool.storage.fill import find_fill
from segtool.storage.limits import MAX_BANDS
from segtool.storage.source import NoDataError, Samples, Source, both_valid, in_any_band
from segtool.storage.survey import take_survey

FLOAT32_FILL = 3e38  # the largest float32 values mark missing data, also where no tag says so
SURVEY_SHARE = 1 / 4  # of a full survey: a fill value and a rough range need fewer pixels than the light does
PROBES, TAIL = 2**14, 0.001
# Samples are rescaled at once if their squares would not fit in float32, or their range is lost in its 24 bits.
FLOAT32_PEAKS, FLOAT32_LEAST_RANGE = (1e-15, 1e15), 2**-14


@frozen
class Encoding:
    """What a look at its samples says of an image, or of all planes of a stack."""

    dtype: str  # of the tiles
    white: float  # stated, or about the highest common value
    fill: float | None = None  # marks missing data, though no tag says so
    rescaled: tuple[float, float] | None = None  # the samples that become 0 and 1, where float32 cannot hold them

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed."""
        notes = []
        if self.fill is not None:
            notes.append(f"The value {self.fill:g} lies far outside the data, and was taken as no data.")
        if self.rescaled:
            notes.append("Samples from {:.9g} to {:.9g} were taken as 0 to 1.".format(*self.rescaled))
        return tuple(notes)


@frozen
class Selection:
    """The bands and pixels of a source that are to be segmented."""

    source: Source
    bands: tuple[int, ...]  # from 1; empty for all
    mask: Source | None
    nodata: tuple[float, ...]

    def read(self, window: Window) -> Samples:
        """Return a window's samples, valid only where the file, its values and the mask all agree."""
        samples = self.source.read(window)
        values = samples.values[..., [band - 1 for band in self.bands]] if self.bands else samples.values
        valid = both_valid(samples.valid, _is_finite(values))
        for nodata in self.nodata:
            valid = both_valid(valid, _holds_data(samples.values, values, nodata))
        if self.mask is not None:
            marks = Selection(self.mask, (), None, ()).read(window)
            valid = both_valid(both_valid(valid, marks.valid), in_any_band(marks.values != 0))
        return Samples(values, None if valid is None or valid.all() else valid)


@frozen
class SourceRaster:
    """A `Raster` over any source."""

    info: RasterInfo
    selection: Selection
    encoding: Encoding
    crop: Window  # nothing outside it is read

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        part = _overlap(window, self.crop)
        if part == window:
            return self._read(window)
        shape = window.rows, window.cols
        pixels, valid = np.zeros((*shape, self.info.bands), self.encoding.dtype), np.zeros(shape, np.bool_)
        if part is not None:
            tile, place = self._read(part), within(part, window).slices
            pixels[place], valid[place] = tile.pixels, True if tile.valid is None else tile.valid
        return Tile(pixels, valid, self.info.white, self.info.is_rgb)

    def _read(self, window: Window) -> Tile:
        samples = self.selection.read(window)
        valid = None if samples.valid is None else np.require(samples.valid, requirements=["C", "W"])
        return Tile(self._pixels(samples.values), valid, self.info.white, self.info.is_rgb)

    def _pixels(self, values: Array) -> Array:
        if values.dtype == bool:
            values = values * np.uint8(255)
        elif values.dtype == np.int8:
            values = values.view(np.uint8) + np.uint8(128)
        with np.errstate(over="ignore", invalid="ignore"):  # invalid pixels hold anything
            if self.encoding.rescaled:
                low, high = self.encoding.rescaled
                values = (values.astype(np.float64) / 2 - low / 2) / (high / 2 - low / 2)
            if values.dtype.kind == "f" and values.itemsize > 4:  # an outlier must not become infinite
                values = np.clip(values, -FLOAT32_FILL, FLOAT32_FILL)
            return np.require(values, self.encoding.dtype, ["C", "A", "W"])


def source_raster(
    source: Source, settings: InputSettings, mask: Source | None, encoding: Encoding | None = None
) -> SourceRaster:
    """Check that the settings and the mask fit a source. With the `encoding` of its stack, no pixel is read."""
    selection, bands = _select(source, settings, mask), len(settings.bands) or source.bands
    encoding = encoding or find_encoding([(source, mask)], settings)
    if encoding.fill is not None:
        selection = replace(selection, nodata=(*selection.nodata, encoding.fill))
    info = RasterInfo(
        name=source.name,
        rows=source.rows,
        cols=source.cols,
        bands=bands,
        is_rgb=source.starts_with_rgb and bands == 3 and settings.bands in ((), (1, 2, 3)),
        white=encoding.white,
        georeference=source.georeference,
        notes=source.notes + (mask.notes if mask else ()) + encoding.notes,
        pixel_size=source.pixel_size,
        stack=source.stack,
    )
    return SourceRaster(info, selection, encoding, crop_window(source, settings))


def find_encoding(planes: Sequence[tuple[Source, Source | None]], settings: InputSettings) -> Encoding:
    """Look at a bounded sample of some planes, each with its mask, and refuse them if no pixel is valid."""
    selections = [_select(source, settings, mask) for source, mask in planes]
    source, area = planes[0][0], crop_window(planes[0][0], settings)
    given = None if settings.white_level == "auto" else float(settings.white_level)
    corner = selections[0].read(Window(area.top, area.left, 1, 1))
    stored = corner.values.dtype
    as_bytes = Encoding("uint8", given or float(source.white or 255))
    if stored.itemsize == 1 and corner.valid is None:
        return as_bytes
    survey = _survey(selections, area, settings)
    if stored.itemsize == 1:
        return as_bytes
    fill = find_fill(survey) if settings.nodata is None else None
    probes = np.sort(survey.values[survey.places(PROBES // survey.values.shape[2])], axis=None)
    probes = probes if fill is None else probes[probes != fill]
    low, high = (float(probes[rank]) for rank in (int(TAIL * len(probes)), -1 - int(TAIL * len(probes))))
    if low == high:  # what little there is lies in the tails
        known = survey.values if survey.valid is None else survey.values[survey.valid]
        low, high = float(known.min()), float(known.max())
    if given is None and not _fits_float32(low, high, stored):
        return Encoding("float32", 1.0, fill, (low, high) if low < high else (min(low, 0), max(high, 0)))
    dtype = "uint16" if stored.kind == "u" and stored.itemsize == 2 else "float32"
    return Encoding(dtype, given or float(source.white or max(high, -low) or 1), fill)


def crop_window(image: Source | RasterInfo, settings: InputSettings) -> Window:
    """Return the part of an image that `input.crop` keeps."""
    whole = Window(0, 0, image.rows, image.cols)
    if not settings.crop:
        return whole
    left, top, cols, rows = settings.crop
    kept = _overlap(Window(top, left, rows, cols), whole)
    if kept is None:
        raise InputError(
            f"{image.name} is {image.cols}×{image.rows}, so the crop {left},{top},{cols},{rows} holds none of it; "
            "give X,Y,W,H in pixels from the top left"
        )
    return kept


def _select(source: Source, settings: InputSettings, mask: Source | None) -> Selection:
    if settings.bands and max(settings.bands) > source.bands:
        raise InputError(
            f"{source.name} has no band {max(settings.bands)}; it has {source.bands}, not counting any alpha"
        )
    if (bands := len(settings.bands) or source.bands) > MAX_BANDS:
        raise InputError(
            f"{source.name} has {bands} bands, over the limit of {MAX_BANDS}; "
            "choose some with --bands, and give arrays as (rows, cols, bands)"
        )
    if mask is not None and (mask.rows, mask.cols) != (source.rows, source.cols):
        raise InputError(
            f"{mask.name} is {mask.cols}×{mask.rows} but {source.name} is {source.cols}×{source.rows}; "
            "use a mask of the same size"
        )
    return Selection(source, settings.bands, mask, () if settings.nodata is None else (settings.nodata,))


def _survey(selections: Sequence[Selection], area: Window, settings: InputSettings) -> Survey:
    """Return the valid pixels that the planes' surveys hold, in one row if there are several."""
    source, mask = selections[0].source, selections[0].mask
    share = SURVEY_SHARE / len(selections)
    surveys = list(filter(None, (take_survey(each.read, area, source.bands, share) for each in selections)))
    if not surveys:
        outside = (f", or outside {mask.name}" if mask else "") + (", or outside the crop" if settings.crop else "")
        raise NoDataError(f"{source.name} has no valid pixel: all are transparent, nodata or NaN{outside}")
    if len(surveys) == 1:
        return surveys[0]
    values = np.concatenate([survey.values[survey.places(PROBES)] for survey in surveys])
    return Survey(values[None], None, np.arange(1), np.arange(len(values)))


def _fits_float32(low: float, high: float, stored: np.dtype[np.generic]) -> bool:
    peak = max(high, -low)
    rounded = not np.can_cast(stored, np.float32) and 0 < high - low < FLOAT32_LEAST_RANGE * peak
    return peak == 0 or (FLOAT32_PEAKS[0] <= peak <= FLOAT32_PEAKS[1] and not rounded)


def _is_finite(values: Array) -> Bool | None:
    if values.dtype.kind != "f":
        return None
    finite = np.abs(values) < FLOAT32_FILL if values.itemsize == 4 else np.isfinite(values)
    return None if finite.all() else ~in_any_band(~finite)


def _holds_data(stored: Array, chosen: Array, nodata: float) -> Bool:
    if nodata == 0 or stored.itemsize == 1:  # also an ordinary value, of deep shadow or snow, in a single band
        return in_any_band(stored != nodata)
    with np.errstate(over="ignore"):
        return ~in_any_band(chosen == nodata)


def _overlap(one: Window, other: Window) -> Window | None:
    (top, bottom), (left, right) = (
        (max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(one.slices, other.slices, strict=True)
    )
    return Window(top, left, bottom - top, right - left) if top < bottom and left < right else None
