"""Where the pixels of a georeferenced image lie on its globe. Some may lie beside it, as around a satellite's disc."""

from collections.abc import Callable

import numpy as np
from pyproj import CRS, Transformer
from pyproj.crs import GeographicCRS
from pyproj.exceptions import ProjError

from segtool.data.arrays import Array, Bool, Float64
from segtool.data.raster import Georeference, RasterInfo, Window

HALVINGS = 30  # of a pixel's side, to find the globe's edge on it
ROUND_TRIP = 1e-4  # of the radius. Beside the globe, some projections give a place that belongs to another pixel
FLAT_DEGREES = 0.5  # a cell of this size is taken as flat; a larger pixel is cut into such cells
MOST_CUTS = 8
WINDOW_SIDE = 256  # of the windows that are surveyed
SURVEY_POINTS = 17  # along each side of a window
SMOOTH = 0.001  # second differences below this share of the values let straight lines stand for them, within 0.02%


class Globe:
    """The planet of an image whose CRS is geographic or projected. Points are (..., 2): x and y in pixels."""

    def __init__(self, place: Georeference, crs: CRS) -> None:
        self.crs, self._matrix = crs, np.reshape(place.transform, (2, 3))
        assert crs.geodetic_crs and crs.ellipsoid
        own = GeographicCRS(datum=crs.geodetic_crs.datum)
        self._radii = crs.ellipsoid.semi_major_metre, crs.ellipsoid.semi_minor_metre
        self._to_own = Transformer.from_crs(crs, own, always_xy=True)
        # A cylinder goes on past 180°, as a map centred on the Pacific does. Other projections end there.
        x, _ = self._to_own.transform([10, 10, 40, 40], [5, 45, 5, 45], direction="INVERSE")
        self._is_endless = crs.is_geographic or bool(np.isfinite(x).all() and np.allclose(x[::2], x[1::2]))
        self._metres = metres = crs.axis_info[0].unit_conversion_factor * (self._radii[0] if crs.is_geographic else 1)
        self.nominal_area = abs(float(np.linalg.det(self._matrix[:, :2]))) * metres**2  # of a pixel
        degrees = np.degrees(np.hypot(*self._matrix[:, :2]).max() * metres / self._radii[0])
        self.cuts = int(np.clip(np.ceil(degrees / FLAT_DEGREES), 1, MOST_CUTS))  # cells along a pixel's side

    def located(self, points: Array) -> Float64:
        """Return the coordinates of points in the image's CRS."""
        return points @ self._matrix[:, :2].T + self._matrix[:, 2]

    def to_wgs84(self) -> Callable[[Array], Float64] | None:
        """Return a function from points to longitudes and latitudes in WGS 84, or None if this is not the Earth."""
        try:
            transformer = Transformer.from_crs(self.crs, "OGC:CRS84", always_xy=True)
        except ProjError:
            return None
        return lambda points: _transformed(transformer, self.located(points))

    def degrees(self, points: Array) -> Float64:
        """Return longitudes and latitudes on the image's own globe, and NaN for points beside it."""
        located = self.located(points)
        degrees = _transformed(self._to_own, located)
        is_on = np.isfinite(degrees[..., 0]) & (np.abs(degrees[..., 1]) <= 90)
        if not self._is_endless:
            missed = np.abs(_transformed(self._to_own, degrees, "INVERSE") - located).max(axis=-1)
            is_on &= missed < ROUND_TRIP * self._radii[0] / self._metres
        degrees[~is_on] = np.nan
        return degrees

    def holds(self, points: Array) -> Bool:
        """Return which points lie on the globe."""
        return ~np.isnan(self.degrees(points)[..., 0])

    def edge_between(self, inside: Array, outside: Array) -> Float64:
        """Return the last point that is on the globe, on the way from each of (n, 2) points to another."""
        inside, step = inside.astype(np.float64), (outside - inside) / 2
        for halving in range(HALVINGS if len(inside) else 0):
            further = inside + step / 2**halving
            inside = np.where(self.holds(further)[:, None], further, inside)
        return inside

    def moved_onto(self, points: Array) -> Float64:
        """Return a point on the globe's edge close to each of (n, 2) points that lie just beside it."""
        steps = 2.0 ** np.arange(-2, 6)[:, None, None] * grid(np.arange(-1, 2), np.arange(-1, 2)).reshape(-1, 2)
        around = points[:, None] + steps.reshape(-1, 2) / self.cuts
        return self.edge_between(around[np.arange(len(points)), self.holds(around).argmax(axis=1)], points)

    def positions(self, points: Array) -> Float64:
        """Return (..., 3) metres from the globe's centre, and NaN for points beside it."""
        longitude, latitude = np.moveaxis(np.radians(self.degrees(points)), -1, 0)
        major, minor = self._radii
        from_axis, from_equator = major**2 * np.cos(latitude), minor**2 * np.sin(latitude)
        directions = np.stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), from_equator], axis=-1)
        return directions / np.hypot(from_axis / major, from_equator / minor)[..., None]


def globe_of(info: RasterInfo) -> Globe | None:
    """Return an image's globe, or None without a geographic or projected CRS."""
    place = info.georeference
    if place is None or place.crs is None:
        return None
    crs = CRS.from_wkt(place.crs).to_2d()
    try:
        return Globe(place, crs) if crs.is_geographic or crs.is_projected else None
    except ProjError:  # a projection that has no inverse
        return None


def _transformed(transformer: Transformer, points: Array, direction: str = "FORWARD") -> Float64:
    return np.stack(transformer.transform(points[..., 0], points[..., 1], direction=direction), axis=-1)


def grid(x: Array, y: Array) -> Float64:
    """Return the (len(y), len(x), 2) points at which columns and rows meet."""
    return np.stack(np.meshgrid(x, y), axis=-1).astype(np.float64)


def surveyed(window: Window, survey: Callable[[Array], Array], exact: Callable[[Window], Array]) -> Array:
    """Return a figure for each pixel of a window: from a `survey` of a few points if it is smooth, or else `exact`."""
    y, x = (np.linspace(span.start, span.stop - 1, SURVEY_POINTS) for span in window.slices)
    values = survey(grid(x, y)).astype(np.float64)
    if not max(np.abs(np.diff(values, 2, axis)).max() for axis in (0, 1)) <= SMOOTH * values.max():
        return exact(window)
    if values.min() == values.max():
        return np.full((window.rows, window.cols), values[0, 0])
    down, across = (
        np.maximum(0, 1 - np.abs(np.linspace(0, SURVEY_POINTS - 1, length)[:, None] - np.arange(SURVEY_POINTS)))
        for length in (window.rows, window.cols)
    )
    return down @ values @ across.T
