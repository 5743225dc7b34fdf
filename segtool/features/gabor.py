"""A bank of complex Gabor filters. An isotropic one is separable at any angle."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.settings.features import FeatureSettings

WIDTH = 0.5  # the envelope's σ in wavelengths, for a bandwidth of about an octave
TAILS = 2.4  # the envelope is cut at this many σ
SHORTEST_HALVED = 5.0  # a wavelength this long is filtered at half the size, where it is still above Nyquist's 2


def gabor_names(settings: FeatureSettings) -> tuple[str, ...]:
    """Name the planes that `gabor_magnitudes` yields."""
    angles = [180 * turn / settings.orientations for turn in range(settings.orientations)]
    return tuple(f"gabor {wavelength:g} px {angle:.0f}°" for wavelength in settings.wavelengths for angle in angles)


def halvings(wavelength: float) -> int:
    """Return how many times the image is halved before this wavelength is filtered."""
    return max(0, int(np.floor(np.log2(wavelength / SHORTEST_HALVED))) + 1)


def gabor_magnitudes(light: Float32, settings: FeatureSettings) -> Iterator[Float32]:
    """Yield the magnitude at each wavelength and orientation. Those of long wavelengths are reduced in size."""
    pyramid = [light]
    for wavelength in settings.wavelengths:
        level = halvings(wavelength)
        while len(pyramid) <= level:
            pyramid.append(_halve(pyramid[-1]))
        yield from _orientations(pyramid[level], wavelength / 2**level, settings.orientations)


def _halve(plane: Float32) -> Float32:
    """Average 2 × 2 blocks. Unlike pyrDown's, each result lies at the centre of the pixels for which it stands."""
    rows, cols = plane.shape
    even = cv2.copyMakeBorder(plane, 0, rows % 2, 0, cols % 2, cv2.BORDER_REPLICATE) if rows % 2 or cols % 2 else plane
    return np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _orientations(light: Float32, wavelength: float, count: int) -> list[Float32]:
    """The filters at θ and 180° − θ are made of the same four real ones, and those along an axis of two."""

    def passed(along_x: Array, along_y: Array) -> Array:
        return cv2.sepFilter2D(light, -1, along_x, along_y, borderType=cv2.BORDER_REFLECT)

    planes: dict[int, Array] = {}
    for turn in range(count // 2 + 1):
        x, y = gabor_factors(wavelength, np.pi * turn / count)
        even = passed(x.real, y.real)
        if turn == 0 or 2 * turn == count:
            planes[turn] = _magnitude(even, passed(x.imag, y.real) if turn == 0 else passed(x.real, y.imag))
        else:
            saddle, odd_x, odd_y = passed(x.imag, y.imag), passed(x.imag, y.real), passed(x.real, y.imag)
            planes[turn] = _magnitude(even - saddle, odd_x + odd_y)
            planes[count - turn] = _magnitude(even + saddle, odd_x - odd_y)
    return [planes[turn] for turn in range(count)]


def _magnitude(real: Float32, imaginary: Float32) -> Float32:
    """Overwrite `real`. The last bits of cv2.magnitude depend on where in memory its result lies."""
    real *= real
    real += np.square(imaginary, out=imaginary)
    return np.sqrt(real, out=real)


@cache
def gabor_factors(wavelength: float, angle: float) -> tuple[Array, Array]:
    """Return the filter's complex factors along x and y. The faster one sums to 0, so flat grey gives nothing."""
    sigma = WIDTH * wavelength
    offsets = np.arange(-np.ceil(TAILS * sigma), np.ceil(TAILS * sigma) + 1)
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
    envelope /= envelope.sum()
    parts = np.round([np.cos(angle), np.sin(angle)], 12)
    factors = envelope * np.exp(2j * np.pi / wavelength * np.outer(parts, offsets))
    factors -= np.outer(factors.sum(1) * (np.abs(parts) == np.abs(parts).max()), envelope)
    return factors[0].astype(np.complex64), factors[1].astype(np.complex64)
