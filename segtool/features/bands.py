"""From samples of any depth to the colour planes, and the plane of lightness that is filtered."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.model import BandScaling
from segtool.data.raster import Tile
from segtool.features.lab import lab_planes
from segtool.features.levels import common_range
from segtool.features.probe import probe
from segtool.settings.features import FeatureSettings

# A band is rounded to 8-bit steps, halved until its range spans this many. The half keeps a whole number of 8-bit
# steps from sitting on the threshold, where the rounding of another bit depth would tip it.
LEAST_STEPS = 100.5
MOST_HALVINGS = 16  # float32 holds 24 bits


def fit_scaling(tiles: Sequence[Tile]) -> BandScaling:
    """Choose each band's rounding step from the range of its valid samples."""
    samples = np.concatenate([probe([t.pixels], t.valid, len(tiles))[0] / np.float32(t.white) for t in tiles])
    low, high = common_range(samples)
    spans = (high - low) * 255
    halvings = np.where(spans > 0, np.ceil(np.log2(LEAST_STEPS / np.maximum(spans, 1e-9))), 0)
    steps = (0.5 ** np.clip(halvings, 0, MOST_HALVINGS) / 255).astype(np.float32)
    is_rgb = tiles[0].is_rgb
    return BandScaling(is_rgb, is_rgb and all(_is_grey(tile) for tile in tiles), steps)


def _is_grey(tile: Tile) -> bool:
    return all(
        np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 0], pixels[..., 2])
        for pixels in (  # a colour image fails on the first, which is quick
            probe([tile.pixels], tile.valid, 1)[0],
            tile.pixels if tile.valid is None else tile.pixels[tile.valid],
        )
    )


def colour_names(scaling: BandScaling, settings: FeatureSettings) -> tuple[str, ...]:
    """Name the planes that `colour_planes` returns."""
    if scaling.is_rgb and not scaling.is_grey:
        return ("hue", "saturation", "value") if settings.colour == "hsv" else ("L", "a", "b")
    bands = 1 if scaling.is_grey else len(scaling.steps)
    return ("grey",) if bands == 1 else tuple(f"band {band + 1}" for band in range(bands))


def colour_planes(tile: Tile, scaling: BandScaling, settings: FeatureSettings) -> tuple[tuple[Array, ...], Array]:
    """Return the colour planes and the lightness: L, V, or the mean of bands that are not RGB."""
    pixels = tile.pixels if tile.valid is None else _mirror_into_holes(tile.pixels, tile.valid)
    if not scaling.is_rgb or scaling.is_grey:
        bands = _rounded_bands(pixels, tile.white, scaling)
        if not scaling.is_rgb:
            return tuple(bands), bands[0] if len(bands) == 1 else np.mean(bands, axis=0)
        grey = bands[1] + (bands[0] + bands[2] - 2 * bands[1]) / 3  # the mean, and exact where the bands are equal
        return (grey,), grey
    if pixels.dtype == np.uint8:  # a table of the 256 values saves several passes over the image
        ramp = np.arange(256, dtype=np.uint8).repeat(3).reshape(1, 256, 3)
        rgb = cv2.LUT(pixels, np.clip(cv2.merge(_rounded_bands(ramp, tile.white, scaling)), 0, 1))
    else:
        rgb = np.clip(cv2.merge(_rounded_bands(pixels, tile.white, scaling)), 0, 1)
    if settings.colour == "hsv":
        hue, saturation, value = cv2.split(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV))
        return (hue / 360, saturation, value), value
    lab = lab_planes(np.asarray(rgb, np.float32))
    return lab, lab[0]


def _rounded_bands(pixels: Array, white: float, scaling: BandScaling) -> list[Float32]:
    return [_rounded(pixels[..., band], white, step) for band, step in enumerate(scaling.steps)]


def brightness(tile: Tile) -> Array:
    """Return a quick stand-in for the lightness: luma, or the mean of bands that are not RGB."""
    pixels = tile.pixels if tile.valid is None else _mirror_into_holes(tile.pixels, tile.valid)
    if tile.is_rgb:
        return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY) / np.float32(tile.white)
    return np.einsum("rcb->rc", pixels, dtype=np.float32) / np.float32(tile.white * pixels.shape[2])


def _rounded(samples: Float32, white: float, step: float) -> Float32:
    plane = np.multiply(samples, np.float32(1 / (white * float(step))), dtype=np.float32)
    np.rint(plane, out=plane)
    plane *= step
    return plane


def _mirror_into_holes(pixels: Float32, valid: Bool) -> Float32:
    """Continue the texture into invalid areas by reflection, so that their edge looks like no texture of its own."""
    if not valid.any():
        return np.zeros_like(pixels)
    holes = np.flatnonzero(~valid)
    _, nearest = cv2.distanceTransformWithLabels(
        (~valid).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    rims = np.flatnonzero(valid)[np.asarray(nearest, np.int32).ravel()[holes] - 1]  # OpenCV counts them from 1
    beyond = 2 * np.array(np.unravel_index(rims, valid.shape)) - np.unravel_index(holes, valid.shape)
    mirrors = np.ravel_multi_index(tuple(beyond), valid.shape, mode="clip")
    filled = pixels.reshape(valid.size, -1).copy()
    filled[holes] = filled[np.where(valid.ravel()[mirrors], mirrors, rims)]
    return filled.reshape(pixels.shape)
