"""How much ground each pixel covers, on the ellipsoid of the image's own CRS."""

import cv2
import numpy as np

from segtool.data.arrays import Array, Float64
from segtool.data.raster import RasterInfo, Window
from segtool.data.windows import split
from segtool.frozen import frozen
from segtool.labelmaps.run_lengths import Runs
from segtool.storage.globe import WINDOW_SIDE, Globe, globe_of, grid, surveyed

TRUE_TO_SCALE = 0.005  # a projection that distorts areas less, as UTM does, is taken at its word; Mercator is not
CHECKED_POINTS = 17  # along each side of the image, to find that out
AROUND = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])  # the corners of a cell, in turn
# Near the globe's edge a side bends sharply. It is followed by these points, which crowd at its ends.
ALONG_A_SIDE = np.sin(np.linspace(0, np.pi / 2, 9)) ** 2


@frozen
class Ground:
    """The areas of an image's pixels, in square metres. What lies beside the globe has none."""

    globe: Globe
    is_even: bool  # every pixel has its nominal area

    def run_areas(self, runs: Runs, top: int) -> Array:
        """Return the area of each run of the rows from `top` on."""
        if self.is_even:
            return runs.lengths * self.globe.nominal_area
        areas = np.empty((runs.rows, runs.cols))
        for part in split(Window(top, 0, runs.rows, runs.cols), WINDOW_SIDE):
            rows = slice(part.top - top, part.top - top + part.rows)
            areas[rows, part.slices[1]] = surveyed(part, lambda points: _cell_areas(self.globe, points), self._exact)
        return np.add.reduceat(areas.ravel(), runs.bounds[:-1])

    def _exact(self, window: Window) -> Float64:
        cuts = self.globe.cuts
        y, x = (np.arange(span.start * cuts, span.stop * cuts + 1) / cuts for span in window.slices)
        points = grid(x, y)
        at = self.globe.positions(points)
        areas = np.linalg.norm(np.cross(at[1:, 1:] - at[:-1, :-1], at[1:, :-1] - at[:-1, 1:]), axis=-1) / 2
        is_on = ~np.isnan(at[..., 0])
        cut = np.isnan(areas) & (is_on[1:, 1:] | is_on[:-1, :-1] | is_on[1:, :-1] | is_on[:-1, 1:])
        near_edge = cv2.dilate(cut.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        areas[near_edge] = _cell_areas(self.globe, points[:-1, :-1][near_edge], 1 / cuts)
        return np.nan_to_num(areas).reshape(window.rows, cuts, window.cols, cuts).sum(axis=(1, 3))


def ground_of(info: RasterInfo) -> Ground | None:
    """Return the ground under an image, or None without a geographic or projected CRS."""
    globe = globe_of(info)
    if globe is None:
        return None
    areas = _cell_areas(globe, grid(*(np.linspace(0, side - 1, CHECKED_POINTS) for side in (info.cols, info.rows))))
    is_true = np.allclose(areas, globe.nominal_area, rtol=TRUE_TO_SCALE, atol=0)
    return Ground(globe, is_even=globe.crs.is_projected and is_true)


def _cell_areas(globe: Globe, top_left: Array, side: float = 1) -> Float64:
    """Return the areas of the squares that begin at (..., 2) points, as far as they lie on the globe."""
    corners = top_left[..., None, :] + side * AROUND
    is_on = globe.holds(corners)
    sides, ends_on = (np.stack([part, np.roll(part, -1, axis=top_left.ndim - 1)]) for part in (corners, is_on))
    beyond = ~ends_on & ends_on[::-1]
    sides[beyond] = globe.edge_between(sides[::-1][beyond], sides[beyond])
    along = (ALONG_A_SIDE if beyond.any() else np.zeros(1))[:, None]
    points = sides[0][..., None, :] * (1 - along) + sides[1][..., None, :] * along
    at = globe.positions(points.reshape(*corners.shape[:-2], 4 * len(along), 2))
    while (missing := np.isnan(at) & ~np.isnan(np.roll(at, 1, axis=-2))).any():
        at = np.where(missing, np.roll(at, 1, axis=-2), at)  # a repeated point adds no area
    at = np.nan_to_num(at - at[..., :1, :])
    return np.linalg.norm(np.cross(at[..., :-1, :], at[..., 1:, :]).sum(axis=-2), axis=-1) / 2
