"""Where a pixel lies on the ground, and how much of it the pixel covers."""

import numpy as np

from segtool.data.arrays import Array, Float64
from segtool.data.raster import Georeference, RasterInfo

EQUATORIAL_RADIUS = 6_378_137.0  # of WGS 84, in metres
ECCENTRICITY_SQUARED = 6.694_379_990_14e-3
MEASURED_ROWS = 721  # the area varies smoothly, so the other rows are interpolated
TRUE_TO_SCALE = 0.01  # a projection that distorts areas less, as UTM does, is taken at its word; Mercator is not


def row_areas(info: RasterInfo) -> Float64 | None:
    """Return the square metres of one pixel in each row, or None without a geographic or projected CRS."""
    place = info.georeference
    if place is None or place.crs is None:
        return None
    from rasterio.crs import CRS

    crs, (a, b, _, d, e, _) = CRS.from_wkt(place.crs), place.transform
    rows = np.linspace(0, info.rows - 1, MEASURED_ROWS)
    # The middles of the four sides of pixels down the central column: left, right, top, bottom.
    centres = np.stack([np.full_like(rows, info.cols / 2), rows + 0.5], axis=1)
    points = locate(centres + np.array([[-0.5, 0], [0.5, 0], [0, -0.5], [0, 0.5]])[:, None], place).reshape(-1, 2)
    if crs.is_geographic:
        areas = _ellipsoid_areas(points * crs.units_factor[1])
    elif crs.is_projected:
        nominal = abs(a * e - b * d) * crs.linear_units_factor[1] ** 2
        places = to_degrees(points, place.crs)
        areas = np.full(len(rows), nominal) if places is None else _ellipsoid_areas(np.radians(places))
        if not np.isfinite(areas).all() or np.allclose(areas, nominal, rtol=TRUE_TO_SCALE, atol=0):
            return np.full(info.rows, nominal)
    else:
        return None
    return np.interp(np.arange(info.rows), rows, areas)


def locate(points: Array, place: Georeference) -> Float64:
    """Turn (..., 2) columns and rows into the coordinates of the image's CRS."""
    matrix = np.reshape(place.transform, (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]


def to_degrees(points: Float64, crs: str) -> Float64 | None:
    """Return (n, 2) longitudes and latitudes in WGS 84, or None for points that are not on the Earth."""
    from rasterio._err import CPLE_BaseError
    from rasterio.warp import transform

    try:
        return np.array(transform(crs, "EPSG:4326", *points.T)).T
    except CPLE_BaseError:
        return None


def _ellipsoid_areas(points: Float64) -> Float64:
    """Return the areas of small parallelograms, from the middles of their sides as (4 n, 2) radians."""
    longitudes, latitudes = points.T.reshape(2, 4, -1)
    east = (longitudes[1::2] - longitudes[::2] + np.pi) % (2 * np.pi) - np.pi
    north = latitudes[1::2] - latitudes[::2]
    middle = latitudes.mean(axis=0)
    flattening = (1 - ECCENTRICITY_SQUARED) / (1 - ECCENTRICITY_SQUARED * np.sin(middle) ** 2) ** 2
    return np.abs((east[0] * north[1] - east[1] * north[0]) * np.cos(middle)) * flattening * EQUATORIAL_RADIUS**2
