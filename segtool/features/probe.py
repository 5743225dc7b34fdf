"""A few thousand pixels that stand for a sample's distribution."""

from collections.abc import Sequence

from segtool.data.arrays import Array, Bool
from segtool.data.survey import spread_pixels
from segtool.numerics.repeating import repeat

PROBES = 8192  # over all tiles; enough for the quantiles of a few dozen bins
LEAST_PROBES = 64  # per tile


def probe(planes: Sequence[Array], valid: Bool | None, tiles: int) -> list[Array]:
    """Return each plane's values at the same valid pixels: this tile's share of the probes of `tiles` tiles.

    The first plane has the tile's size. Any other may have been halved some times, rounding up.
    """
    rows, cols = planes[0].shape[:2]
    chosen = spread_pixels(max(PROBES // tiles, LEAST_PROBES), rows * cols, valid)
    row = chosen // cols
    col, steps = chosen - row * cols, [reduction(plane, (rows, cols)) for plane in planes]
    places = {step: row // step * -(-cols // step) + col // step for step in set(steps)}
    return [p.reshape(-1, *p.shape[2:]).take(places[step], 0) for p, step in zip(planes, steps, strict=True)]


def reduction(plane: Array, shape: tuple[int, int]) -> int:
    """Return the power of two by which a plane of a tile of this shape was reduced."""
    step = 1
    while plane.shape[:2] != (-(-shape[0] // step), -(-shape[1] // step)):
        step *= 2
    return step


def full_size(plane: Array, shape: tuple[int, int]) -> Array:
    """Undo a plane's reduction by repeating its values."""
    step = reduction(plane, shape)
    return plane if step == 1 else repeat(plane, step, shape)
