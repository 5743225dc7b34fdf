"""What is measured in each cell of 4 × 4 pixels: colour, and the filters of the lightness in three octaves."""

from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.features import Channels
from segtool.data.model import BandScaling
from segtool.data.raster import Tile
from segtool.data.sites import Binning
from segtool.features.bands import colour_planes
from segtool.features.binning import bin_planes
from segtool.features.channels import Planes, binning_for
from segtool.features.differences import differences
from segtool.features.gabor import gabor_magnitudes
from segtool.features.probe import probe
from segtool.frozen import frozen
from segtool.modes.guided.stacks import coarsen
from segtool.numerics.compiler import kernel
from segtool.settings.features import FeatureSettings

CELL = 4  # pixels
BLOCK = 16  # pixels: the coarsest cell, to a multiple of which a tile is padded
OCTAVES, TURNS = 3, 4
FILTERS = FeatureSettings(colour="lab", wavelengths=(2.5, 5.0, 10.0), orientations=TURNS, differences=True, bins=8)
LIGHT_SHARES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)  # the quantiles above which a cell's pixels are counted
HUE_SHARES = (0.1, 0.5, 0.9)  # likewise, for the second and third colour planes
# The planes of an octave. After the Gabor filters come their mean and range, and then the curvatures and the slope.
ENERGY, ANISOTROPY, VALLEY, RIDGE, MOST_CURVED, LEAST_CURVED, SLOPE = range(TURNS, TURNS + 7)
OCTAVE_PLANES = SLOPE + 1


@frozen
class Coloured:
    """A padded tile's colour planes and lightness."""

    colour: tuple[Float32, ...]
    light: Float32
    valid: Bool | None


@frozen
class Filtered(Coloured):
    """The same with the Gabor magnitudes. Those of each octave have half the size of the one before."""

    gabor: tuple[Float32, ...]


@frozen
class Measures:
    """Means over the cells of a padded tile. The last two axes of each are rows and columns of cells."""

    colour: Float32  # (colours, ...)
    octaves: Float32  # (OCTAVES, OCTAVE_PLANES, ...)
    levels: Float32  # (levels, ...): the share of pixels above each level, and the roughness of the hues
    cover: Float32  # the share of pixels that hold data


def padded(plane: Array) -> Array:
    """Extend a plane to multiples of BLOCK, by reflection."""
    below, beside = (-side % BLOCK for side in plane.shape)
    return np.pad(plane, ((0, below), (0, beside)), "symmetric") if below or beside else plane


def coloured(tile: Tile, scaling: BandScaling) -> Coloured:
    """Convert a tile's colours, and pad them."""
    colour, light = colour_planes(tile, scaling, FILTERS)
    planes = tuple(padded(plane) for plane in colour)
    valid = None if tile.valid is None else padded(tile.valid)
    return Coloured(planes, planes[0] if light is colour[0] else padded(light), valid)


def filtered(tile: Coloured) -> Filtered:
    """Filter the lightness."""
    return Filtered(tile.colour, tile.light, tile.valid, tuple(gabor_magnitudes(tile.light, FILTERS)))


def fit_levels(tiles: Sequence[Filtered]) -> Float32:
    """Return the levels of the lightness, and then those of the second and third colour planes, if there are any."""
    light, *hues = np.hstack([probe([t.light, *t.colour[1:3]], t.valid, len(tiles)) for t in tiles])
    ranked = [(np.sort(light), LIGHT_SHARES), *((np.sort(hue), HUE_SHARES) for hue in hues)]
    return np.concatenate([values[(np.array(shares) * len(values)).astype(np.intp)] for values, shares in ranked])


def level_count(colours: int) -> int:
    """Return the length of `fit_levels` for so many colour planes."""
    return len(LIGHT_SHARES) + len(HUE_SHARES) * min(colours - 1, 2)


def fit_bins(tiles: Sequence[Filtered], scaling: BandScaling) -> Binning:
    """Fit the bins of the histograms by which the classes are refitted."""
    planes = [Planes(t.colour, (*t.colour, *t.gabor, *differences(t.light, FILTERS)), t.valid) for t in tiles]
    return binning_for(planes, scaling, FILTERS)


def binned(tile: Filtered, binning: Binning) -> Channels:
    """Replace each value by its bin. The colour planes are not kept."""
    planes = chain(tile.colour, tile.gabor, differences(tile.light, FILTERS))
    return Channels((), bin_planes(planes, binning, tile.light.shape, tile.valid), binning.bins, tile.valid)


def measure(tile: Filtered, levels: Float32) -> Measures:
    """Average everything over the cells."""
    rows, cols = (side // CELL for side in tile.light.shape)
    octaves, light = np.empty((OCTAVES, OCTAVE_PLANES, rows, cols), np.float32), tile.light
    light_levels, *hue_levels = np.split(levels, range(len(LIGHT_SHARES), len(levels), len(HUE_SHARES)))
    counted = []
    for octave in range(OCTAVES):
        light = coarsen(light, 2) if octave else light
        soft = blurred(light, 1)
        octaves[octave] = octave_means(tile.gabor[octave * TURNS : (octave + 1) * TURNS], soft, CELL >> octave)
        if octave == 0:
            counted.append(shares_above(soft, light_levels, CELL))
    for plane, own in zip(tile.colour[1:3], hue_levels, strict=True):
        hue = coarsen(plane, 2)
        roughness = np.sqrt(cv2.absdiff(hue, blurred(hue, 1.5)))
        counted += [shares_above(hue, own, CELL // 2), coarsen(roughness[None], CELL // 2)]
    cover = np.ones((rows, cols), np.float32) if tile.valid is None else coarsen(tile.valid, CELL)
    return Measures(np.stack([coarsen(plane, CELL) for plane in tile.colour]), octaves, np.concatenate(counted), cover)


def blurred(plane: Float32, sigma: float) -> Float32:
    """Smooth a plane with a Gaussian."""
    side = 2 * round(2.5 * sigma + 0.01) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), sigma, borderType=cv2.BORDER_REFLECT))


def mixed(planes: Sequence[Float32], weights: Float32) -> Float32:
    """Return a weighted sum of planes."""
    total = planes[0] * weights[0]
    for plane, weight in zip(planes[1:], weights[1:], strict=True):
        total += plane * weight
    return total


def shares_above(plane: Float32, levels: Float32, side: int) -> Float32:
    """Return (levels, rows, cols): the share of each square of side × side pixels that is above each level."""
    above: Array = np.greater(plane, levels[:, None, None]).view(np.uint8).reshape(-1, plane.shape[1])
    above *= side**2  # so that the means are whole numbers
    for _ in range(side.bit_length() - 1):
        above = cv2.resize(above, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return above.reshape(len(levels), -1, above.shape[1]) * np.float32(side**-2)


def octave_means(gabor: Sequence[Float32], light: Float32, side: int) -> Float32:
    """Return the (OCTAVE_PLANES, rows, cols) means over squares of side × side pixels."""
    rows, cols = light.shape
    if any(plane.shape != light.shape for plane in gabor) or rows % side or cols % side or side not in (1, 2, 4):
        raise ValueError("the planes must have one size, of whole cells")
    means = np.empty((OCTAVE_PLANES, rows // side, cols // side), np.float32)
    bordered: Array = cv2.copyMakeBorder(light, 1, 1, 1, 1, cv2.BORDER_REFLECT)
    flat, rising, upright, falling = gabor
    _octave_means(flat, rising, upright, falling, bordered, side, np.empty((OCTAVE_PLANES, cols), np.float32), means)
    return means


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], i8, f4[:, ::1], f4[:, :, ::1])")
def _octave_means(
    flat: Float32,
    rising: Float32,
    upright: Float32,
    falling: Float32,
    light: Float32,
    side: int,
    sums: Float32,
    means: Float32,
) -> None:
    """A row of cells is summed down its columns first, in loops that write few enough arrays to be vectorised."""
    cols, two, half, quarter = sums.shape[1], np.float32(2), np.float32(0.5), np.float32(0.25)
    for row in range(means.shape[1]):
        for plane in range(OCTAVE_PLANES):
            line = sums[plane]
            for x in range(cols):
                line[x] = 0
        for y in range(row * side, (row + 1) * side):
            for x in range(cols):
                a, b, c, d = np.sqrt(flat[y, x]), np.sqrt(rising[y, x]), np.sqrt(upright[y, x]), np.sqrt(falling[y, x])
                sums[0, x] += a
                sums[1, x] += b
                sums[2, x] += c
                sums[3, x] += d
                sums[ENERGY, x] += (a + b + c + d) * quarter
                sums[ANISOTROPY, x] += max(max(a, b), max(c, d)) - min(min(a, b), min(c, d))
            above, here, below = light[y], light[y + 1], light[y + 2]
            for x in range(cols):
                xx, yy = here[x] + here[x + 2] - two * here[x + 1], above[x + 1] + below[x + 1] - two * here[x + 1]
                xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * quarter
                mean, radius = (xx + yy) * half, np.sqrt((xx - yy) * (xx - yy) * quarter + xy * xy)
                across, down = here[x + 2] - here[x], below[x + 1] - above[x + 1]
                sums[VALLEY, x] += max(mean + radius, np.float32(0))
                sums[RIDGE, x] += max(radius - mean, np.float32(0))
                sums[MOST_CURVED, x] += mean + radius
                sums[LEAST_CURVED, x] += mean - radius
                sums[SLOPE, x] += np.sqrt(np.sqrt(across * across + down * down))
        for plane in range(OCTAVE_PLANES):
            line, cells = sums[plane], means[plane, row]
            if side == 4:
                for col in range(len(cells)):
                    cells[col] = (
                        line[4 * col] + line[4 * col + 1] + line[4 * col + 2] + line[4 * col + 3]
                    ) * quarter**2
            elif side == 2:
                for col in range(len(cells)):
                    cells[col] = (line[2 * col] + line[2 * col + 1]) * quarter
            else:
                for col in range(len(cells)):
                    cells[col] = line[col]
