"""An image as it is shown, alone or under its classes."""

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, UInt8
from segtool.data.legend import Legend
from segtool.data.raster import Tile
from segtool.report.palette import NO_DATA, colour_table

TINT = 0.5  # the class colour's share of a pixel: enough to name the class, and the texture still shows
WHITE = (255, 255, 255, 0)
STRETCH_PERCENTILES = (0.5, 99.5)  # a few hot or dead pixels must not set the contrast
STRETCH_SAMPLES = 4099  # prime, so that the samples do not line up in columns
THICK_BORDER_SIDE = 1400  # a larger picture's borders are doubled, to stay visible when it is fitted to a screen
MOST_BORDER = 0.25  # borders that would cover more of the picture, as between fine phases, are left out


def display(tile: Tile) -> UInt8:
    """Return the tile as (rows, cols, 3) RGB, black where it has no data. The result may be the tile's own pixels.

    8-bit grey and RGB are shown as they are, and anything else is stretched to its own range. Other bands than RGB are
    shown in false colour: the first, the middle and the last.
    """
    pixels, bands = shown_bands(tile.pixels), tile.pixels.shape[2]
    if not (pixels.dtype == np.uint8 and tile.white == 255 and (tile.is_rgb or bands == 1)):
        pixels = stretch(pixels, tile.valid, together=tile.is_rgb)
    if bands == 1:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    if tile.valid is not None:
        pixels = cv2.copyTo(pixels, tile.valid.view(np.uint8), np.full_like(pixels, NO_DATA[0]))
    return pixels


def shown_bands(pixels: Array) -> Array:
    """Return the one or three bands that `display` shows."""
    bands = pixels.shape[2]
    return pixels if bands in (1, 3) else np.take(pixels, [0, bands // 2, bands - 1], axis=2)


def stretch(pixels: Array, valid: Bool | None, *, together: bool) -> UInt8:
    """Map the range of each band's valid pixels, or of all bands together, to 0..255. A flat band is mid-grey."""
    samples = pixels.reshape(-1, pixels.shape[2])
    places = np.linspace(0, 1, STRETCH_SAMPLES)
    if valid is None:
        samples = samples[(places * (len(samples) - 1)).astype(int)]
    elif (usable := np.flatnonzero(valid)).size:
        samples = samples[usable[(places * (len(usable) - 1)).astype(int)]]
    else:
        return np.zeros(pixels.shape, np.uint8)
    low, high = np.percentile(samples.astype(np.float64), STRETCH_PERCENTILES, axis=None if together else 0)
    gains = np.broadcast_to(255 / np.where(high > low, high - low, np.inf), pixels.shape[2])
    offsets = 127.5 - gains * (low + high) / 2
    planes = [
        cv2.addWeighted(plane, gain, plane, 0, offset, dtype=cv2.CV_8U)
        for plane, gain, offset in zip(cv2.split(pixels), gains, offsets, strict=True)
    ]
    return np.asarray(cv2.merge(planes), np.uint8).reshape(pixels.shape)


def draw_overlay(tile: Tile, labels: UInt8, colours: UInt8 | None = None) -> UInt8:
    """Return the tile as RGB with each class tinted."""
    return tint(display(tile), labels, colours)


def tint(picture: UInt8, labels: UInt8, colours: UInt8 | None = None) -> UInt8:
    """Draw (rows, cols) labels on an RGB picture of the same size. A border is white, between rims in full colour.

    The picture is made grey first, so that every hue in the result is a class's.
    """
    flat = paint(labels, colours)
    overlay = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    cv2.addWeighted(overlay, 1 - TINT, flat, TINT, 0, overlay)
    width = 1 if max(labels.shape) < THICK_BORDER_SIDE else 2
    rims = _borders(labels, 3 * width)
    if cv2.countNonZero(rims) <= MOST_BORDER * labels.size:
        cv2.copyTo(flat, rims, overlay)
        cv2.add(overlay, WHITE, overlay, _borders(labels, width))
    return overlay.astype(np.uint8, copy=False)


def paint(labels: UInt8, colours: UInt8 | None = None) -> UInt8:
    """Return (rows, cols) labels as RGB, in the (256, 3) `colours` of their ids or else in the palette's."""
    if colours is None:
        colours = colour_table(Legend.plain(int(labels.max()) or 1))
    return cv2.applyColorMap(labels, colours[:, None]).astype(np.uint8, copy=False)


def _borders(labels: UInt8, width: int) -> Array:
    """Return a mask that is not zero in a band of `width` pixels along each border."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((width + 1, width + 1), np.uint8))
