"""From a source to a raster: the choice of bands, one validity mask, and samples of a type that the pipeline takes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import RasterInfo, Tile, Window
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.limits import MAX_BANDS
from segtool.storage.source import Samples, Source, both_valid, in_any_band
from segtool.storage.white_level import Levels, infer_levels

SURVEY_SAMPLES = 2**24  # the most that the white level is inferred from
SURVEY_GRID = 8  # a larger image is surveyed in this many patches each way
FLOAT32_FILL = 3e38  # the largest float32 values mark missing data, also where no tag says so
PLAIN_WHITES = (1e-3, 1e6)  # outside these, samples are divided at once, so that their squares fit in float32


@dataclass(frozen=True)
class Selection:
    """The bands and pixels of a source that are to be segmented."""

    source: Source
    bands: tuple[int, ...]  # from 1; empty for all
    mask: Source | None

    def read(self, window: Window) -> Samples:
        """Return a window's samples, valid only where the file, its values and the mask all agree."""
        samples = self.source.read(window)
        values = samples.values[..., [band - 1 for band in self.bands]] if self.bands else samples.values
        valid = both_valid(samples.valid, _holds_data(samples.values, values, self.source.nodata))
        if self.mask is not None:
            marks = Selection(self.mask, (), None).read(window)
            valid = both_valid(both_valid(valid, marks.valid), in_any_band(marks.values != 0))
        return Samples(values, None if valid is None or valid.all() else valid)


@dataclass(frozen=True)
class SourceRaster:
    """A `Raster` over any source."""

    info: RasterInfo
    selection: Selection
    rescaled: Levels | None  # those that are mapped to 0 and 1; None keeps the samples' values

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        samples = self.selection.read(window)
        valid = None if samples.valid is None else np.require(samples.valid, requirements=["C", "W"])
        return Tile(self._pixels(samples.values), valid, self.info.white, self.info.is_rgb)

    def _pixels(self, values: Array) -> Array:
        if values.dtype == bool:
            values = values * np.uint8(255)
        with np.errstate(over="ignore", invalid="ignore"):  # invalid pixels hold anything
            if self.rescaled:
                values = (values.astype(np.float64) - self.rescaled.black) / (self.rescaled.white - self.rescaled.black)
            kept = values.dtype.kind == "u" and values.itemsize <= 2
            return np.require(values, values.dtype.newbyteorder("=") if kept else np.float32, ["C", "A", "W"])


def source_raster(source: Source, settings: InputSettings, mask: Source | None) -> SourceRaster:
    """Check that the settings and the mask fit a source, and find its white level."""
    bands = _count_bands(source, settings.bands)
    if mask is not None and (mask.rows, mask.cols) != (source.rows, source.cols):
        raise InputError(
            f"{mask.name} is {mask.cols}×{mask.rows} but {source.name} is {source.cols}×{source.rows}; "
            "use a mask of the same size"
        )
    selection = Selection(source, settings.bands, mask)
    levels = _find_levels(selection, source.white if settings.white_level == "auto" else settings.white_level)
    plain = levels.black == 0 and PLAIN_WHITES[0] <= levels.white <= PLAIN_WHITES[1]
    notes = source.notes
    if not plain:
        notes += (f"Samples from {levels.black:g} to {levels.white:g} were taken as black to white.",)
    is_rgb = source.starts_with_rgb and bands == 3 and settings.bands in ((), (1, 2, 3))
    white = float(levels.white) if plain else 1.0
    info = RasterInfo(source.name, source.rows, source.cols, bands, is_rgb, white, source.georeference, notes)
    info = replace(info, pixel_size=source.pixel_size, stack=source.stack)
    return SourceRaster(info, selection, None if plain else levels)


def _count_bands(source: Source, chosen: tuple[int, ...]) -> int:
    if chosen and max(chosen) > source.bands:
        raise InputError(f"{source.name} has no band {max(chosen)}; it has {source.bands}, not counting any alpha")
    bands = len(chosen) or source.bands
    if bands > MAX_BANDS:
        raise InputError(
            f"{source.name} has {bands} bands, over the limit of {MAX_BANDS}; "
            "choose some with --bands, and give arrays as (rows, cols, bands)"
        )
    return bands


def _holds_data(stored: Array, chosen: Array, nodata: float | None) -> Bool | None:
    missing = None
    if chosen.dtype.kind == "f":
        missing = ~(np.abs(chosen) < FLOAT32_FILL) if chosen.itemsize == 4 else ~np.isfinite(chosen)
    if nodata is not None:
        if nodata == 0 or stored.itemsize == 1:  # also an ordinary value, of deep shadow or snow, in a single band
            return both_valid(in_any_band(stored != nodata), None if missing is None else ~in_any_band(missing))
        with np.errstate(over="ignore"):
            missing = chosen == nodata if missing is None else missing | (chosen == nodata)
    return None if missing is None or not missing.any() else ~in_any_band(missing)


def _find_levels(selection: Selection, white: float | None) -> Levels:
    """Look at a bounded sample of valid pixels, and refuse an image that has none."""
    source = selection.source
    survey = _with_data(selection, _survey_windows(source))
    first = next(survey, None) or next(_with_data(selection, _all_windows(source)), None)
    if first is None:
        masked = f", or outside {selection.mask.name}" if selection.mask else ""
        raise InputError(f"{source.name} has no valid pixel: all are transparent, nodata or NaN{masked}")
    if white is not None or first.values.dtype in (bool, np.uint8):
        return Levels(0, white or 255)
    values = [part.values if part.valid is None else part.values[part.valid] for part in (first, *survey)]
    return infer_levels(np.concatenate(values, axis=None))


def _with_data(selection: Selection, windows: Iterable[Window]) -> Iterator[Samples]:
    return (part for part in map(selection.read, windows) if part.valid is None or part.valid.any())


def _survey_windows(source: Source) -> list[Window]:
    if source.rows * source.cols * source.bands <= SURVEY_SAMPLES:
        return [source.whole]
    side = max(1, int((SURVEY_SAMPLES / source.bands) ** 0.5) // SURVEY_GRID)
    rows, cols = min(side, source.rows), min(side, source.cols)
    tops, lefts = (np.linspace(0, room, SURVEY_GRID, dtype=int) for room in (source.rows - rows, source.cols - cols))
    return [Window(top, left, rows, cols) for top, left in product(tops.tolist(), lefts.tolist())]


def _all_windows(source: Source) -> Iterator[Window]:
    side = max(1, int((SURVEY_SAMPLES / source.bands) ** 0.5) // 2)
    for top, left in product(range(0, source.rows, side), range(0, source.cols, side)):
        yield Window(top, left, min(side, source.rows - top), min(side, source.cols - left))
