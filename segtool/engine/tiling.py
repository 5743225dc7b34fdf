"""Labelling an image of any size, tile by tile. A small image is one tile."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import TypeAlias

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import InitialLabels, Model
from segtool.data.progress import Mapper, Progress
from segtool.data.raster import Raster, RasterInfo, Window
from segtool.data.strokes import Strokes
from segtool.data.windows import ceil_div, crop, grow, split, whole, within
from segtool.engine.sampling import has_data
from segtool.engine.scaling import as_fraction, labelled_part, labelling_scale, scaled
from segtool.engine.strokes import scaled_strokes
from segtool.engine.valid_part import Part
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.labelmaps.enlarge import RIM, Placed, enlarge, tap_step
from segtool.labelmaps.small_regions import absorb_small_classes, absorb_small_leaves
from segtool.modes import mode_named
from segtool.modes.base import Place, TileContext
from segtool.settings.root import Settings
from segtool.storage.spool import spooled

Tiles: TypeAlias = Iterator[tuple[Window, LabelMaps]]


def label_raster(
    model: Model,
    raster: Raster,
    initial: InitialLabels | None,
    settings: Settings,
    requested: RequestedMaps,
    mapper: Mapper,
    progress: Progress,
    strokes: Strokes | None = None,
) -> Tiles:
    """Yield the labels of windows that together cover the image once, at the input's resolution."""
    requested = replace(requested, leaves=requested.leaves and model.hierarchy is not None)
    part = labelled_part(model, raster, initial)
    tiles = _label_all(model, part, initial, settings, requested, mapper, progress, strokes)
    return _in_frame(part, tiles, requested, settings.tiling.size) if isinstance(part, Part) else tiles


def _in_frame(part: Part, tiles: Tiles, requested: RequestedMaps, side: int) -> Tiles:
    """Put the tiles of an image's valid part in their place, and add blank ones around them."""
    for window, maps in tiles:
        yield part.in_source(window), maps
    for rest in part.surround():
        for window in split(rest, side):
            yield window, _blank((window.rows, window.cols), requested)


def _blank(shape: tuple[int, int], requested: RequestedMaps) -> LabelMaps:
    blank = np.zeros(shape, np.uint8)
    return LabelMaps(blank, blank if requested.leaves else None, blank if requested.confidence else None)


def _label_all(
    model: Model,
    raster: Raster,
    initial: InitialLabels | None,
    settings: Settings,
    requested: RequestedMaps,
    mapper: Mapper,
    progress: Progress,
    strokes: Strokes | None,
) -> Tiles:
    info, leaf_classes = raster.info, model.leaf_classes
    ratio = as_fraction(labelling_scale(model, info, initial, settings))
    job = _Labelling(model, scaled(raster, ratio), initial, strokes and scaled_strokes(strokes, info, ratio), requested)
    windows = _cores(model, job.working.info, settings)
    if ratio == 1:
        results = _for_jobs(len(windows), mapper)(job.label, windows)
    else:
        parts_by_core = [list(split(_input_window(core, ratio, info), settings.tiling.size)) for core in windows]
        labelled = _for_jobs(len(windows), mapper)(job.label_with_rim, windows)
        jobs = (
            _Enlarging(raster, part, maps, cells, ratio, leaf_classes)
            for (maps, cells), parts in zip(labelled, parts_by_core, strict=True)
            for part in parts
        )
        windows = list(chain.from_iterable(parts_by_core))
        results = _for_jobs(len(windows), mapper)(_Enlarging.run, jobs)
    tiles = _reported(windows, results, progress)
    # Enlarging can leave specks smaller than a working pixel, which no class was found for.
    if (min_size := max(settings.refine.min_size, math.floor(1 / ratio**2))) > 1:
        tiles = _rework(tiles, info, lambda strips: absorb_small_classes(strips, min_size, leaf_classes))
        if requested.leaves:
            tiles = _rework(tiles, info, lambda strips: absorb_small_leaves(strips, min_size, leaf_classes))
    return tiles


@frozen
class _Labelling:
    """The job of labelling a window at the working resolution."""

    model: Model
    working: Raster
    initial: InitialLabels | None
    strokes: Strokes | None
    requested: RequestedMaps

    def label(self, window: Window) -> LabelMaps:
        return self._label(window)[0]

    def label_with_rim(self, core: Window) -> tuple[LabelMaps, Placed]:
        """Label a window and the cells around it that enlarging needs, and return their pixels too."""
        window = grow(core, RIM, self.working.info)
        maps, seen = self._label(window)
        return maps, Placed(crop(seen.tile, within(window, seen.window)), window)

    def _label(self, window: Window) -> tuple[LabelMaps, Placed]:
        mode = mode_named(self.model.mode)
        padded = grow(window, mode.halo(self.model), self.working.info, mode.alignment(self.model))
        tile = self.working.read(padded)
        maps = (
            mode.label(self.model, tile, self._context(padded), self.requested)
            if has_data(tile)
            else _blank(tile.shape, self.requested)
        )
        return _crop_maps(maps, within(window, padded)), Placed(tile, padded)

    def _context(self, window: Window) -> TileContext:
        info, painted = self.working.info, None
        if self.strokes and (painted := self.strokes.read(window)) is None:
            painted = np.zeros((window.rows, window.cols), np.uint8)
        return TileContext(Place(window, (info.rows, info.cols)), self._initial_in(window), painted)

    def _initial_in(self, window: Window) -> InitialLabels | None:
        if self.initial is None:
            return None
        spacing = self.initial.spacing
        cells = tuple(slice(span.start // spacing, ceil_div(span.stop, spacing)) for span in window.slices)
        return replace(self.initial, leaves=np.ascontiguousarray(self.initial.leaves[cells]))


@frozen
class _Enlarging:
    """The job of labelling a window of the input from the working pixels over it."""

    raster: Raster
    window: Window
    maps: LabelMaps
    cells: Placed
    ratio: Fraction
    leaf_classes: UInt8

    def run(self) -> LabelMaps:
        padded = grow(self.window, tap_step(self.ratio), self.raster.info)
        maps = enlarge(self.maps, self.cells, Placed(self.raster.read(padded), padded), self.ratio, self.leaf_classes)
        return _crop_maps(maps, within(self.window, padded))


def _cores(model: Model, info: RasterInfo, settings: Settings) -> list[Window]:
    """Return the windows that are labelled at once, without their halos."""
    mode = mode_named(model.mode)
    if not mode.whole_images:
        return list(split(whole(info), settings.tiling.size, mode.alignment(model)))
    if info.rows * info.cols > settings.tiling.sample_pixels:
        raise InputError(
            f"{info.name} would be {info.cols}×{info.rows} at this scale, and a model of photographs labels at most "
            f"{settings.tiling.sample_pixels:,} pixels; lower --scale or leave it out"
        )
    return [whole(info)]


def _input_window(core: Window, ratio: Fraction, info: RasterInfo) -> Window:
    """Return the input pixels whose centres lie in a window of working pixels."""
    (top, bottom), (left, right) = (
        [min(limit, math.ceil(edge / ratio - Fraction(1, 2))) for edge in (span.start, span.stop)]
        for span, limit in zip(core.slices, (info.rows, info.cols), strict=True)
    )
    return Window(top, left, bottom - top, right - left)


def _for_jobs(count: int, mapper: Mapper) -> Mapper:
    """A single job is run on the spot."""
    return mapper if count > 1 else map


def _reported(windows: list[Window], results: Iterator[LabelMaps], progress: Progress) -> Tiles:
    for done, tile in enumerate(zip(windows, results, strict=True), 1):
        progress("tiles", done, len(windows))
        yield tile


def _rework(tiles: Tiles, info: RasterInfo, change: Callable[[Iterable[LabelMaps]], Iterator[LabelMaps]]) -> Tiles:
    """Apply a change that must see all strips of the image before it yields the first."""
    with spooled(tiles, info.rows, info.cols) as strips:
        top = 0
        for maps in change(strips):
            yield Window(top, 0, *maps.labels.shape), maps
            top += len(maps.labels)


def _crop_maps(maps: LabelMaps, window: Window) -> LabelMaps:
    return maps.each(lambda plane: np.ascontiguousarray(plane[window.slices]))
