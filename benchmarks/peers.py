"""What a user could run instead of segtool. Each takes an 8-bit grey or RGB image, and returns labels from 1."""

import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from segtool.data.arrays import Array, UInt8

WAVELENGTHS = (3, 6, 12)
TEXTURE_SMOOTHING = 18  # σ in pixels of the blur that turns responses into local energies
PHOTOGRAPH_SMOOTHING = 8
STRIDE = 8  # k-means sees one pixel in this many, each way
SUPERPIXELS = 400


@cache
def load_recipe(path: Path | None) -> Callable[..., Array]:
    """Return the `segment(image, k, smoothing)` of a script, or else the plain Gabor + k-means below."""
    return runpy.run_path(str(path))["segment"] if path else gabor_kmeans


def gabor_kmeans(image: UInt8, k: int, smoothing: float = TEXTURE_SMOOTHING) -> Array:
    """Cluster colour and smoothed Gabor energy, each standardised, by k-means."""
    unit = np.float32(1 / 255) * image
    channels = np.atleast_3d(cv2.cvtColor(unit, cv2.COLOR_RGB2Lab) if image.ndim == 3 else unit).transpose(2, 0, 1)
    light = np.ascontiguousarray(channels[0])
    energies = [cv2.magnitude(cv2.filter2D(light, -1, g.real), cv2.filter2D(light, -1, g.imag)) for g in _gabor_bank()]
    vectors = np.dstack([cv2.GaussianBlur(plane, None, smoothing) for plane in (*channels, *energies)])
    seen = np.vstack(vectors[::STRIDE, ::STRIDE])
    origin, unit_length = seen.mean(axis=0), np.maximum(seen.std(axis=0), 1e-9)
    cv2.setRNGSeed(0)
    criteria = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 100, 1e-3
    _, _, means = cv2.kmeans((seen - origin) / unit_length, k, None, criteria, 5, cv2.KMEANS_PP_CENTERS)
    return 1 + np.argmin((means * means).sum(axis=1) - (vectors - origin) @ (2 * means / unit_length).T, axis=2)


def _gabor_bank() -> list[Array]:
    bank = []
    for wavelength in WAVELENGTHS:
        reach = int(1.4 * wavelength)
        y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1] / wavelength
        for angle in np.radians([0, 45, 90, 135]):
            wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) - (x**2 + y**2) / (2 * 0.56**2))
            bank.append((wave - wave.mean()).astype(np.complex64))
    return bank


def felzenszwalb(image: UInt8) -> Array:
    """Felzenszwalb and Huttenlocher's graph merging, at a scale that suits photographs. It chooses its own k."""
    from skimage import segmentation

    return 1 + segmentation.felzenszwalb(image, scale=500, sigma=0.8, min_size=800)


def normalized_cuts(image: UInt8) -> Array:
    """Shi and Malik's recursive cuts of a graph of superpixels, as in scikit-image's gallery. It chooses its own k."""
    from skimage import graph, segmentation

    rgb = image if image.ndim == 3 else np.dstack([image] * 3)
    superpixels = segmentation.slic(rgb, n_segments=SUPERPIXELS, compactness=30)
    return 1 + graph.cut_normalized(superpixels, graph.rag_mean_color(rgb, superpixels, mode="similarity"), rng=0)
