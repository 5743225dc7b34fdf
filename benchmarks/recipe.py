"""Gabor energy, colour and k-means. As a script it needs only OpenCV: python recipe.py IMAGE K LABELS.png."""

import sys

import cv2
import numpy as np

Array = np.ndarray

WAVELENGTHS = (3, 6, 12)
TEXTURE_SMOOTHING = 18  # σ in pixels of the blur that turns responses into local energies
STRIDE = 8  # k-means sees one pixel in this many, each way


def gabor_kmeans(image: Array, k: int, smoothing: float = TEXTURE_SMOOTHING) -> Array:
    """Cluster colour and smoothed Gabor energy, each standardised, by k-means."""
    unit = np.float32(1 / 255) * image
    channels = np.atleast_3d(cv2.cvtColor(unit, cv2.COLOR_RGB2Lab) if image.ndim == 3 else unit).transpose(2, 0, 1)
    light = np.ascontiguousarray(channels[0])
    energies = [cv2.magnitude(cv2.filter2D(light, -1, g.real), cv2.filter2D(light, -1, g.imag)) for g in _gabor_bank()]
    vectors = np.dstack([cv2.GaussianBlur(plane, None, smoothing) for plane in (*channels, *energies)])
    seen = np.vstack(vectors[::STRIDE, ::STRIDE])
    origin, unit_length = seen.mean(axis=0), np.maximum(seen.std(axis=0), 1e-9)
    return nearest((vectors - origin) / unit_length, kmeans((seen - origin) / unit_length, k))


def kmeans(points: Array, k: int) -> Array:
    """Return the means of k clusters."""
    cv2.setRNGSeed(0)
    criteria = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 100, 1e-3
    return cv2.kmeans(np.ascontiguousarray(points), k, None, criteria, 5, cv2.KMEANS_PP_CENTERS)[2]


def nearest(vectors: Array, means: Array) -> Array:
    """Return the nearest mean of each pixel, from 1."""
    return 1 + np.argmin((means * means).sum(axis=1) - vectors @ (2 * means).T, axis=2)


def _gabor_bank() -> list[Array]:
    bank = []
    for wavelength in WAVELENGTHS:
        reach = int(1.4 * wavelength)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / wavelength
        for angle in np.radians([0, 45, 90, 135]):
            wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) - (x**2 + y**2) / (2 * 0.56**2))
            bank.append((wave - wave.mean()).astype(np.complex64))
    return bank


if __name__ == "__main__":
    stored = cv2.imread(sys.argv[1], cv2.IMREAD_ANYCOLOR)
    picture = stored if stored.ndim == 2 else cv2.cvtColor(stored, cv2.COLOR_BGR2RGB)
    cv2.imwrite(sys.argv[3], gabor_kmeans(picture, int(sys.argv[2])).astype(np.uint8))
