"""The scores of a tile's cells: the experts' opinions, held to the strokes and spread up to edges."""

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.frozen import frozen
from segtool.modes.base import Place
from segtool.modes.guided.description import Description
from segtool.modes.guided.experts import Experts, expert_scores
from segtool.modes.guided.measures import CELL
from segtool.modes.guided.spreading import spread
from segtool.modes.guided.views import Views, position

FIRMNESS, PASSES = 2.0, 4
HOLD = 1.0  # added to the score of a painted cell's class
REACH = CELL * 2**PASSES


@frozen
class Scored:
    """Each is (classes, rows, cols)."""

    scores: Float32
    painted: Float32  # the share of each cell that is painted with each class


def all_views(tile: Description, place: Place) -> Views:
    """Add the position to a tile's views."""
    return tile.views | {"position": position(place, tile.cover.shape)}


def score_cells(experts: Experts, tile: Description, place: Place, strokes: UInt8 | None) -> Scored:
    """Score a tile. Its `strokes` number the experts' classes from 1, and are None if its image has none."""
    scores = expert_scores(experts, all_views(tile, place), strokes is not None)
    painted = np.zeros_like(scores)
    if strokes is not None:
        rows, cols = np.divmod(np.flatnonzero(strokes.ravel() > 0), strokes.shape[1])
        np.add.at(painted, (strokes[rows, cols] - 1, rows // CELL, cols // CELL), np.float32(CELL**-2))
        scores += np.float32(HOLD) * painted
    return Scored(spread(scores, tile.steps, FIRMNESS, PASSES), painted)
