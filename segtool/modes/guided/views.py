"""Views of a cell: a few coordinates each, in which near cells look alike at one grain.

Each view is made from some of the measures, which are standardised and turned to their principal axes.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Float32
from segtool.data.survey import spread_pixels
from segtool.frozen import frozen
from segtool.modes.base import Place
from segtool.modes.guided.measures import (
    ANISOTROPY,
    CELL,
    ENERGY,
    MOST_CURVED,
    OCTAVE_PLANES,
    OCTAVES,
    RIDGE,
    VALLEY,
    Measures,
    level_count,
)
from segtool.modes.guided.spreading import colour_steps, spread
from segtool.modes.guided.stacks import TINY, coarsen, local_means, refine

Views = dict[str, Float32]
"""By name, (axes, rows, cols) on some lattice. Over the sample, a view's axes have a total variance of about 1."""

AXES = 12  # at most, in a view
COLOUR_WEIGHT = 3  # of a colour plane among the other measures
LEAST_SPREAD = 1e-4  # of a measure; anything less is rounding
FURTHEST = 30  # no coordinate is larger, so that a hot pixel cannot spoil the arithmetic
PROBES = 2048  # cells to which the axes are fitted
UNTURNED = (ENERGY, ANISOTROPY, VALLEY, RIDGE)  # the planes of an octave that do not change as the image turns
COLOURLESS = ("spots", "grain")
SPOT_SIDES = (3, 5, 9)  # cells: bright and dark spots are measured that are narrower than these
TEXTURE_SIGMA, AREA_SIGMA, SURROUNDINGS_SIGMA = 1.0, 1.0, 3.1  # in cells of 8, 16 and 16 pixels
PATCH, REGION = (2.0, 4), (0.7, 5)  # the firmness and passes of the two views that are pooled up to edges
REACH = 160  # pixels from a cell to the furthest one that its views depend on


@frozen
class Projection:
    """From some measures to a view's coordinates."""

    matrix: Float32  # (axes, measures)
    centre: Float32  # (axes,)

    def __call__(self, planes: Float32) -> Float32:
        coordinates = self.matrix @ planes.reshape(len(planes), -1)
        coordinates -= self.centre[:, None]
        return np.clip(coordinates, -FURTHEST, FURTHEST, out=coordinates).reshape(-1, *planes.shape[1:])


@frozen
class Projections:
    """One for each stack of `Stacks`."""

    colour: Projection
    detail: Projection
    spots: Projection
    texture: Projection
    grain: Projection
    contrast: Projection
    area: Projection
    surroundings: Projection
    usual_step: float  # in colour, from one cell to the next


@frozen
class Stacks:
    """The measures of each view, before they are projected."""

    planes: dict[str, Float32]  # by the names of `Projections`
    unpooled: Float32  # those of `texture`, in each cell alone
    cover: Float32


def stack_sizes(colours: int) -> dict[str, int]:
    """Return the number of measures in each stack."""
    pooled = colours + OCTAVES * (RIDGE + 1) + level_count(colours) + min(colours - 1, 2)
    return {
        "colour": colours,
        "detail": colours + OCTAVES * (2 + OCTAVE_PLANES - MOST_CURVED),
        "spots": 2 * len(SPOT_SIDES),
        "grain": 2 * OCTAVES * len(UNTURNED),
        "contrast": colours + OCTAVES * 4,
        **dict.fromkeys(("texture", "area", "surroundings"), pooled),
    }


def stack_measures(measures: Measures) -> Stacks:
    """Pool the measures at each grain. Cells without data count for nothing."""
    colour, octaves, cover = measures.colour, measures.octaves, measures.cover
    unpooled = np.concatenate([colour, *octaves[:, : RIDGE + 1], measures.levels])
    sums, weights = coarsen(unpooled if cover.min() == 1 else unpooled * cover, 2), coarsen(cover, 2)
    texture = local_means(sums, weights, TEXTURE_SIGMA)
    sums, weights = coarsen(sums, 2), coarsen(weights, 2)
    area, surroundings = (local_means(sums, weights, sigma) for sigma in (AREA_SIGMA, SURROUNDINGS_SIGMA))
    unturned = (len(colour) + np.add.outer(np.arange(OCTAVES) * (RIDGE + 1), UNTURNED)).ravel()
    planes = {
        "colour": colour,
        "detail": np.concatenate([colour, *octaves[:, ENERGY : ANISOTROPY + 1], *octaves[:, MOST_CURVED:]]),
        "spots": _spots(colour[0]),
        "texture": texture,
        "grain": np.concatenate([texture[unturned], refine(area[unturned], 2)]),
        "contrast": _contrast(texture, surroundings, len(colour)),
        "area": area,
        "surroundings": surroundings,
    }
    return Stacks(planes, unpooled, cover)


def _spots(light: Float32) -> Float32:
    hats = (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    return np.stack(
        [cv2.morphologyEx(light, hat, np.ones((side, side), np.uint8)) for side in SPOT_SIDES for hat in hats]
    )


def _contrast(texture: Float32, surroundings: Float32, colours: int) -> Float32:
    """Return colour and texture relative to their surroundings, which differ less between images than they do."""
    firsts = colours + np.arange(OCTAVES) * (RIDGE + 1)
    energies, curvatures = (
        texture[np.add.outer(firsts, kinds).ravel()] for kinds in ((ENERGY, ANISOTROPY), (VALLEY, RIDGE))
    )
    around = refine(np.concatenate([surroundings[:colours], surroundings[firsts + ENERGY].mean(0)[None]]), 2)
    relative = np.concatenate([energies, np.sqrt(curvatures)]) / (around[-1] + np.float32(1e-3))
    return np.concatenate([texture[:colours] - around[:-1], relative])


def fit_projections(tiles: Sequence[Stacks]) -> Projections:
    """Fit each view to the cells of some tiles."""
    names, colours = list(tiles[0].planes), len(tiles[0].planes["colour"])
    probed = [_probed(tile, len(tiles)) for tile in tiles]
    fitted = {
        name: _principal_axes(np.hstack([values[name] for values in probed]), colours * (name not in COLOURLESS))
        for name in names
    }
    steps = np.concatenate([colour_steps(fitted["colour"](t.planes["colour"]), t.cover).ravel() for t in tiles])
    steps = steps[np.isfinite(steps)]
    return Projections(**fitted, usual_step=max(float(np.sqrt(steps @ steps / max(len(steps), 1))), LEAST_SPREAD))


def _probed(tile: Stacks, tiles: int) -> dict[str, Float32]:
    rows, cols = np.divmod(spread_pixels(-(-PROBES // tiles), tile.cover.size, tile.cover > 0), tile.cover.shape[1])
    return {name: at_cells(planes, rows, cols, len(tile.cover)) for name, planes in tile.planes.items()}


def at_cells(planes: Float32, rows: np.ndarray, cols: np.ndarray, height: int) -> Float32:
    """Return (planes, cells) of a stack on any lattice, at cells of the finest one, which has `height` rows."""
    times = height // planes.shape[1]
    return planes.reshape(len(planes), -1).take(rows // times * planes.shape[2] + cols // times, axis=1)


def _principal_axes(values: Float32, colours: int) -> Projection:
    """Fit (measures, probes), of which the first few are colours."""
    centre = values.mean(1)
    centred = values - centre[:, None]
    covariance = (centred @ centred.T).astype(np.float64) / values.shape[1]
    weights = np.where(np.arange(len(values)) < colours, COLOUR_WEIGHT, 1)
    scales = np.sqrt(weights / weights.sum()) / (np.sqrt(np.diag(covariance)) + LEAST_SPREAD)
    matrix = np.linalg.eigh(covariance * np.outer(scales, scales))[1].T[::-1][:AXES] * scales
    return Projection(matrix.astype(np.float32, order="C"), (matrix @ centre).astype(np.float32))


def project(stacks: Stacks, projections: Projections) -> tuple[Views, Float32]:
    """Return all views but the position, and the steps in colour between the cells, in units of the usual one."""
    views = {name: getattr(projections, name)(planes) for name, planes in stacks.planes.items()}
    steps = colour_steps(views["colour"], stacks.cover) / np.float32(projections.usual_step)
    unpooled = projections.texture(stacks.unpooled)
    pooled = {"patch": spread(unpooled, steps, *PATCH), "region": spread(unpooled, steps, *REGION)}
    return views | pooled | {"contrast": refine(views["contrast"], 2)}, steps


def position(place: Place, shape: tuple[int, ...]) -> Float32:
    """Return the view that says where in their image the cells of a lattice of this shape lie."""
    sides, corner = np.array(place.image_shape), (place.window.top, place.window.left)
    scale = 1 / (np.sqrt((sides**2.0).sum() / 12) + TINY)
    rows, cols = (
        (start + CELL * np.arange(n) - side / 2) * scale for start, n, side in zip(corner, shape, sides, strict=True)
    )
    return np.array(np.broadcast_arrays(rows[:, None], cols), np.float32)
