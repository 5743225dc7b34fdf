"""Polygons in pixels as valid polygons in longitude and latitude (RFC 7946), wherever on the Earth they lie.

They are clipped to the globe, given points enough to follow the projection, and cut at the antimeridian. One that goes
around a pole is closed along the map's top or bottom.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import shapely
from shapely.affinity import translate

from segtool.data.arrays import Array, Float64, UInt8
from segtool.data.raster import RasterInfo, Window
from segtool.data.windows import split
from segtool.labelmaps.outlines import Outlines, trace
from segtool.storage.globe import WINDOW_SIDE, Globe, grid, surveyed

DECIMALS = 9  # of a degree, a tenth of a millimetre
PRECISION = 10.0**-DECIMALS
# A straight side bends when it is projected. Within these lengths it strays by about a tenth of a pixel at most.
LONGEST_PIXELS, LONGEST_DEGREES = 32, 1.0
SHORTEST_PIXELS = 1e-3  # a side that runs through a pole spans 180° however short it is
WORLD = shapely.box(-180, -90, 180, 90)


class Projector:
    """Takes the outlines of one image to WGS 84."""

    def __init__(self, info: RasterInfo, globe: Globe, to_wgs84: Callable[[Array], Float64]) -> None:
        self._globe, self._to_wgs84, self._footprint = globe, to_wgs84, _footprint(info, globe)
        shapely.prepare(self._footprint)

    def project(self, outlines: Outlines) -> tuple[Float64, tuple[Array, ...]]:
        """Return a MultiPolygon for each polygon, in shapely's ragged form. It is empty if off the globe."""
        shapes = _as_shapes(outlines)
        crossing = ~shapely.contains_properly(self._footprint, shapes)
        shapes[crossing] = shapely.intersection(shapes[crossing], self._footprint)
        parts, owners = _polygons_of(shapes)
        result = np.full(len(shapes), shapely.MultiPolygon())
        if len(parts):
            projected, sources = _polygons_of(self._project(parts))
            shapely.multipolygons(projected, indices=owners[sources], out=result)
            # The parts of a clipped polygon may meet again, on the other side of an interruption in the map.
            for index in np.flatnonzero(crossing & (shapely.get_num_geometries(result) > 1)):
                result[index] = shapely.multipolygons(shapely.get_parts(_united(result[index].geoms)))
        return shapely.to_ragged_array(shapely.orient_polygons(result), include_z=False)[1:]

    def _project(self, polygons: Array) -> Array:
        kind, points, (ring_starts, polygon_starts) = shapely.to_ragged_array(polygons)
        degrees, ring_starts = self._followed(points, ring_starts)
        projected = shapely.from_ragged_array(kind, degrees, (ring_starts, polygon_starts))
        west, _, east, _ = shapely.bounds(projected).T
        is_plain = (west >= -180) & (east <= 180) & (east - west < 180) & shapely.is_valid(projected)
        is_plain[is_plain] = self._is_right_side(polygons[is_plain], projected[is_plain])
        for index in np.flatnonzero(~is_plain):
            rings = shapely.get_rings(polygons[index])
            projected[index] = self._enclosed(rings[0])
            if len(rings) > 1:
                holes = _united(self._project(np.asarray(shapely.polygons(rings[1:]))))
                projected[index] = shapely.difference(projected[index], holes, grid_size=PRECISION)
        return projected

    def _enclosed(self, ring: shapely.LinearRing) -> shapely.Geometry:
        """Return what a ring encloses, though it may cross the antimeridian or go around one pole or both."""
        points = shapely.get_coordinates(ring)
        degrees, _ = self._followed(points, np.array([0, len(points)]))
        northmost = degrees[:, 1].argmax()
        degrees = np.concatenate([degrees[northmost:-1], degrees[: northmost + 1]])
        degrees[:, 0] = np.unwrap(degrees[:, 0], period=360)
        if abs(degrees[-1, 0] - degrees[0, 0]) > 180:
            degrees = np.concatenate([degrees, [[degrees[-1, 0], 90], [degrees[0, 0], 90]]])
        unrolled = shapely.make_valid(shapely.Polygon(degrees), method="structure", keep_collapsed=False)
        first, last = (round(edge / 360) for edge in (degrees[:, 0].min(), degrees[:, 0].max()))
        turns = (translate(unrolled, -360 * turn) for turn in range(first, last + 1))
        shape = _united([shapely.intersection(shapely.make_valid(turn), WORLD, grid_size=PRECISION) for turn in turns])
        # A sliver on the globe's edge may miss its own inner point, but it cannot hold the poles and be inside out.
        inside = shapely.Polygon(ring)
        if inside.area < 1 or self._is_right_side(np.array([inside]), np.array([shape])):
            return shape
        return shapely.difference(WORLD, shape, grid_size=PRECISION)

    def _is_right_side(self, polygons: Array, projected: Array) -> Array:
        """Return whether a point inside each polygon is also inside its projection."""
        inner = self._degrees(shapely.get_coordinates(shapely.point_on_surface(polygons)))
        return shapely.intersects_xy(projected, *inner.T)

    def _followed(self, points: Float64, ring_starts: Array) -> tuple[Float64, Array]:
        """Project rings, halving their sides until those are short. Return the new points and where the rings start."""
        degrees = self._degrees(points)
        while True:
            sides, turns = np.abs(np.diff(points, axis=0)), np.abs(_wrapped(np.diff(degrees, axis=0)))
            is_long = (sides.max(axis=1) > LONGEST_PIXELS) | (turns.max(axis=1) > LONGEST_DEGREES)
            is_long &= sides.min(axis=1) == 0  # a slanted side is the globe's edge, whose middle would lie inside it
            is_long &= sides.max(axis=1) > SHORTEST_PIXELS
            is_long[ring_starts[1:-1] - 1] = False
            long = np.flatnonzero(is_long)
            if not len(long):
                return degrees, ring_starts
            middles = (points[long] + points[long + 1]) / 2
            points = np.insert(points, long + 1, middles, axis=0)
            degrees = np.insert(degrees, long + 1, self._degrees(middles), axis=0)
            ring_starts = ring_starts + np.searchsorted(long, ring_starts)

    def _degrees(self, points: Float64) -> Float64:
        degrees = self._to_wgs84(points)
        # The footprint may have missed the thin tip of a gap, as in Goode's map.
        if (astray := ~np.isfinite(degrees).all(axis=1)).any():
            degrees[astray] = self._to_wgs84(self._globe.moved_onto(points[astray]))
        return _wrapped(degrees).round(DECIMALS)


def _wrapped(degrees: Float64) -> Float64:
    """Bring (n, 2) longitudes and latitudes, or their differences, within ±180°."""
    return degrees - 360 * np.round(degrees / 360)


def _as_shapes(outlines: Outlines) -> Array:
    offsets = outlines.ring_starts, outlines.polygon_starts
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, outlines.points.astype(np.float64), offsets)


def _polygons_of(shapes: Array) -> tuple[Array, Array]:
    """Return the polygons in geometries, and from which each came. Overlays also leave lines and points."""
    parts, owners = shapely.get_parts(shapes, return_index=True)
    has_area = shapely.area(parts) > 0
    return parts[has_area], owners[has_area]


def _united(shapes: Iterable[shapely.Geometry]) -> shapely.Geometry:
    return shapely.union_all(_polygons_of(np.array(list(shapes), object))[0], grid_size=PRECISION)


def _footprint(info: RasterInfo, globe: Globe) -> shapely.Geometry:
    """Return the part of the image that lies on the globe, or a little more than the image, in pixels."""
    parts = []
    for _, outlines in trace(_corners_on_globe(info, globe)):
        # A pixel of the traced map is a corner of a cell. So each unit of an outline parts a corner that is on
        # the globe from one that is not, and the globe's edge is between the two.
        for shape in shapely.segmentize(_as_shapes(outlines), 1):
            outline, *holes = (_on_edge(shapely.get_coordinates(ring), globe) for ring in shapely.get_rings(shape))
            parts.append(shapely.make_valid(shapely.Polygon(outline, holes), method="structure", keep_collapsed=False))
    return shapely.union_all(parts)


def _on_edge(ring: Float64, globe: Globe) -> Float64:
    ring = ring.round()
    middles, inward = (ring[1:] + ring[:-1] - 1) / 2, np.diff(ring, axis=0)[:, ::-1] * (-0.5, 0.5)
    return globe.edge_between((middles + inward) / globe.cuts, (middles - inward) / globe.cuts)


def _corners_on_globe(info: RasterInfo, globe: Globe) -> Iterator[UInt8]:
    """Yield strips of a map that is 1 for each corner of the image's cells that lies on the globe."""

    def holds(corners: Array) -> Array:
        return globe.holds(corners / globe.cuts)

    def exact(window: Window) -> Array:
        return holds(grid(*(np.arange(span.start, span.stop) for span in window.slices[::-1])))

    rows, cols = info.rows * globe.cuts + 1, info.cols * globe.cuts + 1
    for top in range(0, rows, WINDOW_SIDE):
        strip = Window(top, 0, min(WINDOW_SIDE, rows - top), cols)
        yield np.hstack([surveyed(part, holds, exact).astype(np.uint8) for part in split(strip, WINDOW_SIDE)])
