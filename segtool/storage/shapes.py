"""GeoJSON points, lines and polygons, as shapes on an image's pixels."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from segtool.data.arrays import Float64, UInt8
from segtool.data.raster import Georeference, Window
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.source import Samples, Source, decoding

MAX_BYTES = 2**28  # parsed, such a file takes some gigabytes
BRUSH_RADIUS = 1.5  # pixels; a point or a line paints as a thin brush does
GEOJSON_CRS = "OGC:CRS84"


@frozen
class Shape:
    """One feature of a file."""

    geometry: Any  # shapely's, in columns and rows; (0, 0) is the top left corner of the first pixel
    feature: dict[str, Any]  # as the file has it
    number: int  # its place in the file, from 1


def read_shapes(path: Path, image: str, rows: int, cols: int, place: Georeference | None) -> list[Shape]:
    """Return the features that touch an image. Coordinates are as segtool writes them, or in the file's own CRS."""
    with decoding(str(path)):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 2**20} MiB for GeoJSON; simplify its shapes")
        content = json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        features = [(number, one) for number, one in enumerate(_features(content), 1) if one["geometry"]]
        geometries = [shapely.geometry.shape(feature["geometry"]) for _, feature in features]
        named = content["crs"]["properties"]["name"] if isinstance(content, dict) and content.get("crs") else None
    if not features:
        raise InputError(f"{path} holds no shapes")
    expected = "columns and rows"
    if to_pixels := _projection(path, named, image, (cols / 2, rows / 2), place):
        geometries = [_projected(geometry, to_pixels) for geometry in geometries]
        expected = named or "longitude and latitude"
    frame = shapely.box(0, 0, cols, rows)
    shapes = [
        Shape(geometry, feature, number)
        for geometry, (number, feature) in zip(geometries, features, strict=True)
        if frame.intersects(geometry)
    ]
    if not shapes:
        raise InputError(f"the shapes of {path} all lie off {image}; their coordinates were read as {expected}")
    return shapes


def _refuse_constant(text: str) -> None:
    raise ValueError(f"it holds {text}, which is no number")


def _features(content: Any) -> Iterator[dict[str, Any]]:
    """QuPath writes a plain list of features, and other programs a single feature or geometry."""
    for part in content if isinstance(content, list) else [content]:
        if part["type"] == "FeatureCollection":
            yield from part["features"]
        else:
            yield part if part["type"] == "Feature" else {"geometry": part}


def _projection(path: Path, named: str | None, image: str, centre: Sequence[float], place: Georeference | None) -> Any:
    """Return a function from the file's (n, 2) coordinates to columns and rows, or None if they are those already."""
    if place is None or place.crs is None:
        if named:
            raise InputError(f"{path} is in {named}, but {image} has no CRS; give the shapes in columns and rows")
        return None
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(named or GEOJSON_CRS, place.crs, always_xy=True)
    except ProjError:
        if named:
            raise InputError(
                f"{path} is in {named}, which is not known or does not lead to the CRS of {image}"
            ) from None
        return None  # the image is not of the Earth
    matrix, is_geographic = np.reshape(place.transform, (2, 3)), CRS(place.crs).is_geographic
    middle = matrix[0] @ (*centre, 1)

    def to_pixels(points: Float64) -> Float64:
        x, y = transformer.transform(*points.T)
        with np.errstate(invalid="ignore"):  # a point that the projection cannot reach is infinite
            if is_geographic:  # an image's longitudes may run past 180°
                x = x + 360 * np.round((middle - x) / 360)
            return (np.column_stack([x, y]) - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T

    return to_pixels


def _projected(geometry: Any, to_pixels: Callable[[Float64], Float64]) -> Any:
    """Return a geometry in columns and rows, or None if the image's projection does not reach all of it."""
    points = to_pixels(shapely.get_coordinates(geometry))
    return shapely.set_coordinates(geometry, points) if np.isfinite(points).all() else None


class Painter:
    """Paints shapes into any window. A later shape covers an earlier one."""

    def __init__(self, shapes: Sequence[Shape], values: Sequence[int]) -> None:
        self._areas = [_as_area(shape.geometry) for shape in shapes]
        self._values, self._index = values, shapely.STRtree(self._areas)

    def paint(self, window: Window) -> UInt8:
        """Return the value of the shape that holds each pixel's centre, or 0."""
        from rasterio import Affine
        from rasterio.features import rasterize

        frame = shapely.box(window.left, window.top, window.left + window.cols, window.top + window.rows)
        painted = np.zeros((window.rows, window.cols), np.uint8)
        if touching := [(self._areas[index], self._values[index]) for index in sorted(self._index.query(frame))]:
            rasterize(touching, out=painted, transform=Affine.translation(window.left, window.top))
        return painted


def _as_area(geometry: Any) -> Any:
    return geometry if geometry.geom_type.endswith("Polygon") else geometry.buffer(BRUSH_RADIUS)


def polygon_mask(path: Path, image: Source) -> Source:
    """Return a mask of the image's size that is 1 within a file's polygons."""
    shapes = read_shapes(path, image.name, image.rows, image.cols, image.georeference)
    polygons = [shape for shape in shapes if shape.geometry.area > 0]
    if not polygons:
        raise InputError(f"{path} has only points and lines on {image.name}; a mask needs polygons")
    read = partial(_mask_window, Painter(polygons, [1] * len(polygons)))
    return Source(str(path), image.rows, image.cols, 1, read, starts_with_rgb=False)


def _mask_window(painter: Painter, window: Window) -> Samples:
    return Samples(painter.paint(window)[..., None])
