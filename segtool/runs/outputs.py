"""From labelled tiles to the files of a run, and the figures of its record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from segtool.data.arrays import Array, Float64, UInt8
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Model
from segtool.data.raster import Raster, RasterInfo, Window
from segtool.data.record import ClassRecord
from segtool.labelmaps.regions import Regions, find_regions, find_runs
from segtool.report.overlay import draw_overlay, paint
from segtool.report.palette import class_colours, hex_colours
from segtool.report.pictures import encode
from segtool.runs.previews import reduced, write_previews
from segtool.settings.root import Settings
from segtool.storage.atomic import replacing, write_bytes
from segtool.storage.geojson import write_geojson
from segtool.storage.ground import row_areas
from segtool.storage.maps import map_suffix, write_tiff
from segtool.storage.run_folder import RunFolder
from segtool.storage.spool import spooled

OVERLAY_SIDE = 2048  # a larger image's overlay is reduced, by a whole factor, to fit a screen
# Whatever is saved, the report draws a tree's levels from its leaves, and sorts by confidence.
REQUESTED = RequestedMaps(leaves=True, confidence=True)


@dataclass(frozen=True)
class Written:
    """The files that were written for an image, and what is in them."""

    files: tuple[Path, ...]
    classes: tuple[ClassRecord, ...]
    mean_confidence: float  # 0..1


def write_maps(
    folder: RunFolder,
    name: str,
    raster: Raster,
    model: Model,
    tiles: Iterable[tuple[Window, LabelMaps]],
    settings: Settings,
    levels: Sequence[int],
) -> Written:
    """Write the labels, the overlay, the given levels of the tree and whatever `output.save` names.

    Every tile is labelled before the first file is begun. A TIFF is then written a strip at a time.
    """
    info, save, suffix = raster.info, settings.output.save, map_suffix(raster.info)
    confidences: list[float] = []
    with spooled(_summing_confidence(tiles, confidences, "confidence" in save), info.rows, info.cols) as strips:

        def plane(which: str) -> Iterator[UInt8]:
            return (maps.present[which] for maps in strips)

        regions = find_regions(plane("labels"))
        files = [_write(folder.labels(name, suffix), info, plane("labels"), class_colours(model.k))]
        files += _write_overlay(folder, name, raster, strips)
        for k in levels:
            assert model.hierarchy is not None
            table = np.pad(model.hierarchy.levels[k - 1], (0, 255 - model.hierarchy.depth))
            level = (cv2.LUT(leaves, table) for leaves in plane("leaves"))
            files.append(_write(folder.level(name, k, suffix), info, level, class_colours(k)))
        if "colour" in save:
            files.append(_write(folder.colour(name, suffix), info, map(paint, plane("labels"))))
        if "confidence" in save:
            files.append(_write(folder.confidence(name, suffix), info, plane("confidence")))
        if "regions" in save:
            ids = _region_ids(regions)
            path = folder.regions(name, suffix if ids.itemsize <= 2 else ".tif")  # PNG stops at 16 bits
            files.append(_write(path, info, regions.paint(plane("labels"), ids)))
        if "geojson" in save:
            write_geojson(folder.geojson(name), info, plane("labels"))
            files.append(folder.geojson(name))
        classes = _describe(model.k, regions, _ground_areas(info, plane("labels")))
        return Written(tuple(files), classes, sum(confidences) / sum(entry.pixels for entry in classes))


def _write(path: Path, info: RasterInfo, strips: Iterable[Array], colours: UInt8 | None = None) -> Path:
    if path.suffix == ".png":
        write_bytes(path, encode(np.concatenate(list(strips)), ".png"))
    else:
        with replacing(path) as temporary, temporary.open("wb") as file:
            write_tiff(file, info, strips, colours)
    return path


def _write_overlay(folder: RunFolder, name: str, raster: Raster, strips: Iterable[LabelMaps]) -> list[Path]:
    """Write the overlay, and the report's previews from the same reduced copy."""
    tile, maps = reduced(raster, strips, OVERLAY_SIDE)
    write_bytes(folder.overlay(name), encode(draw_overlay(tile, maps.labels), ".jpg"))
    return [folder.overlay(name), *write_previews(folder, name, tile, maps.leaves)]


def _region_ids(regions: Regions) -> Array:
    """Number the regions that have data from 1, in the smallest type that holds them."""
    ids = np.cumsum(regions.labels > 0) * (regions.labels > 0)
    return ids.astype(np.min_scalar_type(ids.max()))


def _ground_areas(info: RasterInfo, strips: Iterable[UInt8]) -> Float64 | None:
    """Return the square metres under each label."""
    areas = row_areas(info)
    if areas is None:
        return None
    totals = np.zeros(256)
    for strip in strips:
        runs = find_runs(strip)
        totals += np.bincount(runs.labels, runs.lengths * areas[runs.starts // runs.cols], 256)
        areas = areas[len(strip) :]
    return totals


def _describe(k: int, regions: Regions, ground: Float64 | None) -> tuple[ClassRecord, ...]:
    pixels, counts = (
        np.bincount(regions.labels, weights, k + 1).astype(int).tolist() for weights in (regions.sizes, None)
    )
    colours = hex_colours(k)
    return tuple(
        ClassRecord(
            id=label,
            pixels=pixels[label],
            share=pixels[label] / sum(pixels[1:]),
            regions=counts[label],
            ground_area=None if ground is None else float(ground[label]),
            colour=colours[label],
        )
        for label in range(1, k + 1)
    )


def _summing_confidence(
    tiles: Iterable[tuple[Window, LabelMaps]], sums: list[float], keep: bool
) -> Iterator[tuple[Window, LabelMaps]]:
    """Note each tile's total confidence. The map itself compresses poorly, so it goes on only if it is to be kept."""
    for window, maps in tiles:
        sums.append(cv2.sumElems(maps.present["confidence"])[0] / 255)
        yield window, maps if keep else replace(maps, confidence=None)
