"""Arithmetic on windows."""

from collections.abc import Iterator

from segtool.data.raster import Raster, RasterInfo, Tile, Window


def ceil_div(amount: int, step: int) -> int:
    """Return how many steps cover an amount."""
    return -(-amount // step)


def whole(info: RasterInfo) -> Window:
    """Return the window that holds all of an image."""
    return Window(0, 0, info.rows, info.cols)


def read_all(raster: Raster) -> Tile:
    """Return all pixels of an image."""
    return raster.read(whole(raster.info))


def grow(window: Window, margin: int, info: RasterInfo, step: int = 1) -> Window:
    """Widen a window by a margin, and on to multiples of `step`, as far as the image reaches."""
    top, left = (max(0, (start - margin) // step * step) for start in (window.top, window.left))
    bottom, right = (ceil_div(span.stop + margin, step) * step for span in window.slices)
    return Window(top, left, min(bottom, info.rows) - top, min(right, info.cols) - left)


def within(inner: Window, outer: Window) -> Window:
    """Return a window as seen from the corner of another."""
    return Window(inner.top - outer.top, inner.left - outer.left, inner.rows, inner.cols)


def split(window: Window, side: int, step: int = 1) -> Iterator[Window]:
    """Cut a window, row by row, into like parts of at most about side × side, at multiples of `step`."""
    if window.rows == 0 or window.cols == 0:
        return
    rows, cols = (ceil_div(length, ceil_div(length, side) * step) * step for length in (window.rows, window.cols))
    for top in range(0, window.rows, rows):
        for left in range(0, window.cols, cols):
            yield Window(
                window.top + top, window.left + left, min(rows, window.rows - top), min(cols, window.cols - left)
            )


def crop(tile: Tile, window: Window) -> Tile:
    """Copy a part of a tile."""
    valid = None if tile.valid is None else tile.valid[window.slices].copy()
    return Tile(
        tile.pixels[window.slices].copy(), None if valid is None or valid.all() else valid, tile.white, tile.is_rgb
    )
