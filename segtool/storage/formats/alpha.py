"""Whether a band that is tagged as alpha is opacity. GDAL and tifffile tag any fourth band so, near infrared too."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.storage.formats.tiff_colours import Colours
from segtool.storage.source import Reading

PATCH = 128  # pixels a side; a large image is judged from GRID × GRID of these
GRID = 5
OPAQUE = (1, 255, 65535)  # at any depth: 16-bit files often hold an 8-bit alpha
FADE_STEPS = 16  # a fade has more levels than this


def settle_alpha(
    colours: Colours, read: Callable[[Window], Array], rows: int, cols: int, reading: Reading
) -> tuple[Colours, tuple[str, ...]]:
    """Return the colours with or without their alpha, and a note that says which. `read` gives stored samples."""
    if colours.alpha is None or colours.premultiplied or colours.palette is not None or reading.indices:
        return colours, ()
    band, as_band = colours.alpha + 1, replace(colours, alpha=None)
    if max(reading.bands, default=0) > colours.bands:
        return as_band, ()
    if _looks_like_opacity([read(window)[..., colours.alpha] for window in _patches(rows, cols)], colours.full):
        return colours, (f"Band {band} was taken as opacity; to use it as a band, name it in --bands.",)
    return as_band, (f"Band {band} is tagged as alpha but does not look like opacity, so it was taken as a band.",)


def _patches(rows: int, cols: int) -> list[Window]:
    if rows * cols <= (2 * GRID * PATCH) ** 2:
        return [Window(0, 0, rows, cols)]
    height, width = min(PATCH, rows), min(PATCH, cols)
    tops, lefts = (np.linspace(0, room, GRID, dtype=int).tolist() for room in (rows - height, cols - width))
    return [Window(top, left, height, width) for top, left in product(tops, lefts)]


def _looks_like_opacity(patches: list[Array], full: float) -> bool:
    """Opacity is full wherever it is not zero, but for edges; or it was drawn, as one level or as an even fade."""
    shown = np.concatenate([patch[patch > 0] for patch in patches])
    if not shown.size or shown.min() == shown.max():
        return True
    if shown.max() in (*OPAQUE, full) and np.mean(shown == shown.max()) >= 1 / 2:
        return True
    twists = np.concatenate([np.diff(np.diff(patch, axis=0), axis=1) for patch in patches], axis=None)
    return not twists.any() and len(np.unique(shown)) > FADE_STEPS  # a measured band has noise, and so twists
