"""Filters, bins and histograms, one pixel at a time."""

import numpy as np
from scipy import ndimage, signal

from segtool.data.features import Cells, Channels
from segtool.features.gabor import TAILS, WIDTH, halvings


def smooth(planes, taps):
    line = np.r_[taps[:0:-1], taps].astype(float)
    flat = np.reshape(planes, (-1, *np.shape(planes)[-2:]))
    return np.reshape([signal.convolve2d(plane, np.outer(line, line), "same") for plane in flat], np.shape(planes))


def gabor_magnitude(light, wavelength, angle):
    """One complex filter in two dimensions. The wave along its faster axis, or along both, has its mean taken off."""
    for _ in range(halvings(wavelength)):
        even = np.pad(light, [(0, side % 2) for side in light.shape], "edge")
        light, wavelength = (even[::2, ::2] + even[1::2, ::2] + even[::2, 1::2] + even[1::2, 1::2]) / 4, wavelength / 2
    sigma = WIDTH * wavelength
    reach = int(np.ceil(TAILS * sigma))
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    envelope /= envelope.sum()
    kernel = envelope.astype(complex)
    for offsets, part in ((x, np.cos(angle)), (y, np.sin(angle))):
        wave = np.exp(2j * np.pi * offsets * part / wavelength)
        kernel *= wave - (envelope * wave).sum() * (part**2 > 0.499)
    return np.abs(ndimage.correlate(light.astype(complex), kernel, mode="reflect"))


def differences(light, y, x):
    def mirrored(index, length):
        return abs(index) if index < length else 2 * (length - 1) - index

    def step(down, right):
        return light[mirrored(y + down, light.shape[0]), mirrored(x + right, light.shape[1])] - light[y, x]

    return [step(0, 1), step(1, 1), step(1, 0), step(1, -1), step(0, 1) + step(0, -1), step(1, 0) + step(-1, 0)]


def cell_counts(channels, spacing):
    """Return (channels, bins, rows, cols) counts of valid pixels."""
    counts = np.zeros((len(channels.binned), channels.bins, *(-(-side // spacing) for side in channels.shape)))
    for (channel, y, x), value in np.ndenumerate(channels.binned):
        if channels.valid is None or channels.valid[y, x]:
            counts[channel, value, y // spacing, x // spacing] += 1
    return counts


def window_histogram(counts, row, col, side):
    """Weigh one channel's cells by the area that they share with a square of `side` cells about one of them."""

    def overlap(index, centre):
        return max(0, min(index + 0.5, centre + side / 2) - max(index - 0.5, centre - side / 2))

    total = sum(counts[:, r, c] * overlap(r, row) * overlap(c, col) for r, c in np.ndindex(counts.shape[1:]))
    return total / total.sum() if total.sum() else np.full(len(total), 1 / len(total))


def random_channels(seed, shape, holes=0.2, channels=3, bins=5):
    """Unrelated bins. With `holes`, that share of the pixels and a corner are not valid."""
    rng = np.random.default_rng(seed)
    binned, valid = rng.integers(bins, size=(channels, *shape), dtype=np.uint8), None
    if holes:
        valid = rng.random(shape) > holes
        valid[: shape[0] // 3, : shape[1] // 3], valid[-1, -1] = False, True
        binned[:, ~valid] = bins
    return Channels((), binned, bins, valid)


def drawn_cells(seed, labels, channels=3, bins=5, pixels=64):
    """Cells whose pixels are drawn from a density for each label. Those of label 0 are empty."""
    rng = np.random.default_rng(seed)
    densities = rng.dirichlet(np.full(bins, 3), (labels.max() + 1, channels))
    frequencies = rng.multinomial(pixels, densities[labels]).transpose(2, 3, 0, 1) / pixels * (labels > 0)
    cover = rng.uniform(0.5, 1, labels.shape) * (labels > 0)
    return Cells(np.ascontiguousarray(frequencies, "f4"), cover.astype("f4"), 8)


def lab(*rgb):
    """CIE L*a*b* over 100, of an sRGB colour under D65."""
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in rgb]
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = (t ** (1 / 3) if t > 0.008856 else 7.787 * t + 16 / 116 for t in to_xyz @ linear / to_xyz.sum(1))
    return 1.16 * y - 0.16, 5 * (x - y), 2 * (y - z)
