"""A few thousand pixels that stand for a sample's distribution."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool

PROBES = 8192  # over all tiles; enough for the quantiles of a few dozen bins
LEAST_PROBES = 64  # per tile
GOLDEN_SECTION = (5**0.5 - 1) / 2  # its multiples fall evenly, and in step with no periodic texture


def probe(planes: Sequence[Array], valid: Bool | None, tiles: int) -> list[Array]:
    """Return each plane's values at the same valid pixels: this tile's share of the probes of `tiles` tiles.

    The first plane has the tile's size. Any other may have been halved some times, rounding up.
    """
    rows, cols = planes[0].shape[:2]
    pool = None if valid is None else np.flatnonzero(valid)
    available, count = rows * cols if pool is None else len(pool), max(PROBES // tiles, LEAST_PROBES)
    chosen = np.arange(min(count, available))
    if available > count:
        chosen = ((chosen + chosen * GOLDEN_SECTION % 1) * (available / count)).astype(np.intp)
    row, col = np.divmod(chosen if pool is None else pool[chosen], cols)
    return [plane[row // step, col // step] for plane in planes for step in [reduction(plane, (rows, cols))]]


def reduction(plane: Array, shape: tuple[int, int]) -> int:
    """Return the power of two by which a plane of a tile of this shape was reduced."""
    step = 1
    while plane.shape[:2] != (-(-shape[0] // step), -(-shape[1] // step)):
        step *= 2
    return step


def full_size(plane: Array, shape: tuple[int, int]) -> Array:
    """Undo a plane's reduction by repeating its values."""
    step = reduction(plane, shape)
    return cv2.resize(plane, None, fx=step, fy=step, interpolation=cv2.INTER_NEAREST)[: shape[0], : shape[1]]
