"""Regions as GeoJSON polygons: in WGS 84 for an image with a CRS (RFC 7946), and otherwise in pixel coordinates."""

import io
import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from segtool.data.arrays import Float64, Int64, UInt8
from segtool.data.raster import Georeference, RasterInfo
from segtool.storage.atomic import replacing
from segtool.storage.ground import locate, row_areas, to_degrees
from segtool.storage.maps import write_tiff

Rings: TypeAlias = list[Int64]  # the outline and then the holes, each (points, 2): x, y at the corners of pixels
Geometry: TypeAlias = dict[str, Any]

# A straight side bends when it is projected. With points on this grid, it cannot cut a side that runs near it.
POINT_SPACING = 32
DECIMALS = 9  # of a degree, a tenth of a millimetre
POLYGONS_AT_ONCE = 1000  # each call to PROJ has a large fixed cost
GDAL_CACHE_BYTES = 2**26


def write_geojson(path: Path, info: RasterInfo, strips: Iterable[UInt8]) -> None:
    """Write a polygon for each part of a class that hangs together by the sides of its pixels.

    Parts that meet only at a corner stay apart, since one polygon around both would not be valid.
    """
    place = info.georeference if _is_on_earth(info) else None
    areas = row_areas(info)
    area_above = None if areas is None else np.concatenate([[0], np.cumsum(areas)])
    polygons = _trace(info, strips)
    with replacing(path) as temporary, temporary.open("w", encoding="ascii") as file:
        file.write('{"type":"FeatureCollection","features":[')
        separator = "\n"
        while batch := list(islice(polygons, POLYGONS_AT_ONCE)):
            for (label, rings), geometry in zip(batch, _geometries([rings for _, rings in batch], place), strict=True):
                pixels = round(_area(rings, None))
                area = pixels if area_above is None else _area(rings, area_above)
                properties = {"class": label, "area": area, "pixels": pixels}
                feature = {"type": "Feature", "properties": properties, "geometry": geometry}
                file.write(separator + json.dumps(feature, separators=(",", ":")))
                separator = ",\n"
        file.write("\n]}\n")


def _is_on_earth(info: RasterInfo) -> bool:
    place = info.georeference
    if place is None or place.crs is None:
        return False
    return to_degrees(locate(np.array([[info.cols / 2, info.rows / 2]]), place), place.crs) is not None


def _trace(info: RasterInfo, strips: Iterable[UInt8]) -> Iterator[tuple[int, Rings]]:
    """Have GDAL trace the whole map, from a compressed copy, so that no polygon is cut at a tile's edge."""
    import rasterio
    from rasterio.errors import NotGeoreferencedWarning
    from rasterio.features import shapes

    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    tiff = io.BytesIO()
    write_tiff(tiff, replace(info, georeference=None), strips)
    with (
        rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES),
        rasterio.MemoryFile(tiff.getvalue()) as memory,
        memory.open() as map_,
    ):
        for geometry, label in shapes(rasterio.band(map_, 1), connectivity=4):
            if label:
                yield int(label), [np.array(ring, np.int64) for ring in geometry["coordinates"]]


def _area(rings: Rings, area_above: Float64 | None) -> float:
    """Return ∮ x dA, where A(y) is the area of one column above y: in pixels, unless `area_above` gives it."""
    outline, *holes = (
        abs(float(x[1:] @ np.diff(y if area_above is None else area_above[y]))) for x, y in (ring.T for ring in rings)
    )
    return outline - sum(holes)


def _geometries(polygons: list[Rings], place: Georeference | None) -> list[Geometry]:
    if place is None:
        return [{"type": "Polygon", "coordinates": _wound(rings)} for rings in polygons]
    from rasterio.warp import transform_geom

    located = [
        {"type": "Polygon", "coordinates": [locate(_with_more_points(ring), place).tolist() for ring in rings]}
        for rings in polygons
    ]
    geometries = transform_geom(place.crs, "EPSG:4326", located, precision=DECIMALS)
    for geometry in geometries:
        parts = geometry["coordinates"]  # of a MultiPolygon, where the antimeridian cuts it
        geometry["coordinates"] = _wound(parts) if geometry["type"] == "Polygon" else list(map(_wound, parts))
    return geometries


def _with_more_points(ring: Int64) -> Int64:
    """Add a point wherever a side crosses the grid of POINT_SPACING."""
    sides = np.diff(ring, axis=0)
    lengths = np.abs(sides).sum(axis=1)
    steps = np.repeat(np.sign(sides), lengths, axis=0)
    points = ring[0] + np.cumsum(steps, axis=0)
    keep = (points * steps).sum(axis=1) % POINT_SPACING == 0
    keep[np.cumsum(lengths) - 1] = True
    return np.concatenate([ring[:1], points[keep]])


def _wound(rings: Iterable[Any]) -> list[Any]:
    """Turn the outline anticlockwise and the holes clockwise."""
    wound = []
    for index, ring in enumerate(map(np.asarray, rings)):
        x, y = (ring - ring[0]).T
        anticlockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
        wound.append((ring if anticlockwise == (index == 0) else ring[::-1]).tolist())
    return wound
