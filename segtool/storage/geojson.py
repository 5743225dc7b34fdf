"""Regions as GeoJSON polygons: in WGS 84 for an image on the Earth (RFC 7946), and otherwise in pixel coordinates."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from segtool.data.arrays import Array, Int64, UInt8
from segtool.data.raster import RasterInfo
from segtool.data.record import ClassRecord
from segtool.labelmaps.outlines import trace
from segtool.labelmaps.regions import Total
from segtool.labelmaps.run_lengths import in_blocks
from segtool.storage.numerals import decimals_for, spell

if TYPE_CHECKING:
    from segtool.storage.ground import Ground

POINTS_AT_ONCE = 2**16
# The file is numbers, each followed by one of these texts. A feature's numbers are its class, area, pixels and points.
AFTER_X, AFTER_POINT, AFTER_RING, AFTER_PART, AFTER_AREA, OPENING, CLOSING, AFTER_CLASS = 0, 1, 2, 3, 4, 5, 7, 9
NEXT_FEATURE = b',\n{"type":"Feature","properties":{"class":'
TEXTS = (
    b",",
    b"],[",
    b"]],[[",
    b"]]],[[[",
    b',"pixels":',
    b'},"geometry":{"type":"Polygon","coordinates":[[[',
    b'},"geometry":{"type":"MultiPolygon","coordinates":[[[[',
    b"]]]}}" + NEXT_FEATURE,
    b"]]]]}}" + NEXT_FEATURE,
)


def geojson(
    info: RasterInfo, planes: Iterable[Iterable[UInt8]], classes: Sequence[ClassRecord], ground: "Ground | None"
) -> Iterator[bytes]:
    """Yield the text of a feature for each part of a class that hangs together, by pixel sides, within a plane."""
    yield b'{"type":"FeatureCollection","features":['
    pending = NEXT_FEATURE[1:]  # every feature's text ends by opening the next, which the last must not
    for text in _features(info, planes, classes, ground):
        text = pending + text
        yield text[: -len(NEXT_FEATURE)]
        pending = text[-len(NEXT_FEATURE) :]
    yield b"\n]}\n"


def _features(
    info: RasterInfo, planes: Iterable[Iterable[UInt8]], classes: Sequence[ClassRecord], ground: "Ground | None"
) -> Iterator[bytes]:
    projector, decimals = None, (0, 0)
    if ground:
        from segtool.storage.wgs84 import DECIMALS, Projector

        to_wgs84 = ground.globe.to_wgs84()
        projector = to_wgs84 and Projector(info, ground.globe, to_wgs84)
        decimals = decimals_for(ground.globe.nominal_area), DECIMALS if projector else 0
    for plane, strips in enumerate(planes):
        texts = [*TEXTS, *_class_texts(classes, {"plane": plane} if info.stack else {})]
        pixel_totals, area_totals = Total(), Total()
        for step, outlines in trace(in_blocks(strips)):
            areas = pixels = pixel_totals.update(step, step.runs.lengths)
            if ground:
                areas = area_totals.update(step, ground.run_areas(step.runs, step.top))
            figures = np.column_stack([step.labels, areas, pixels])[step.finished]
            if not len(figures):
                continue
            points: Array
            if projector:
                points, starts = projector.project(outlines)
            else:
                points, starts = (
                    outlines.points,
                    (outlines.ring_starts, outlines.polygon_starts, np.arange(len(figures) + 1)),
                )
            for numbers in _numbers(figures, points, starts, decimals):
                yield from spell(*numbers, texts)


def _class_texts(classes: Sequence[ClassRecord], shared: dict[str, int]) -> list[bytes]:
    """Return, for each id, the properties that stand between a feature's class and its area."""
    texts = [b""] * 256
    for entry in classes:
        properties = json.dumps({"name": entry.name, "colour": entry.colour} | shared, separators=(",", ":"))
        texts[entry.id] = f',{properties[1:-1]},"area":'.encode()
    return texts


def _numbers(
    figures: Array, points: Array, starts: tuple[Int64, ...], decimals: tuple[int, int]
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the numbers of some features, their decimal places and their endings. One with no polygon is left out.

    `starts` are those of rings among the points, of polygons among the rings, and of features among the polygons.
    """
    rings, polygons, features = starts
    parts = np.diff(features)
    figures, is_multi = figures[parts > 0], parts[parts > 0] > 1
    bounds = rings[polygons[np.unique(features)]]
    endings = np.full(points.shape, (AFTER_X, AFTER_POINT), np.int16)
    endings[rings[1:] - 1, 1] = AFTER_RING
    endings[rings[polygons[1:]] - 1, 1] = AFTER_PART
    endings[bounds[1:] - 1, 1] = CLOSING + is_multi
    figure_endings = np.column_stack(
        [AFTER_CLASS + figures[:, 0], np.full(len(figures), AFTER_AREA), OPENING + is_multi]
    )
    for first in range(0, len(points), POINTS_AT_ONCE):
        part = slice(first, first + POINTS_AT_ONCE)
        here = slice(*np.searchsorted(bounds[:-1], [part.start, part.stop]))  # the features that begin in this part
        before, values = np.repeat(2 * (bounds[here] - first), 3), points[part].ravel().astype(np.float64)
        yield (
            np.insert(values, before, figures[here].ravel()),
            np.insert(np.full(len(values), decimals[1]), before, np.tile([0, decimals[0], 0], len(before) // 3)),
            np.insert(endings[part].ravel(), before, figure_endings[here].ravel()),
        )
