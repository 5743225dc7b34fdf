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
COLOUR_SMOOTHING = 1  # σ in pixels
CLUSTERED_PIXELS = 20_000  # about as many are seen by k-means on colour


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
    return _nearest((vectors - origin) / unit_length, _kmeans((seen - origin) / unit_length, k))


def _kmeans(points: Array, k: int) -> Array:
    cv2.setRNGSeed(0)
    criteria = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 100, 1e-3
    return cv2.kmeans(np.ascontiguousarray(points), k, None, criteria, 5, cv2.KMEANS_PP_CENTERS)[2]


def _nearest(vectors: Array, means: Array) -> Array:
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


def colour_kmeans(image: Array, k: int) -> Array:
    """Cluster the pixels' slightly blurred colours by k-means: in Lab for RGB, and otherwise the bands as they are."""
    if image.dtype == np.uint8 and image.shape[2:] == (3,):
        image = cv2.cvtColor(np.float32(1 / 255) * image, cv2.COLOR_RGB2Lab)
    bands = np.atleast_3d(image).astype(np.float32).transpose(2, 0, 1)
    vectors = np.dstack([cv2.GaussianBlur(band, None, COLOUR_SMOOTHING) for band in bands])
    pixels = vectors.reshape(-1, len(bands))
    return _nearest(vectors, _kmeans(pixels[:: 1 + len(pixels) // CLUSTERED_PIXELS], k))


def multi_otsu(image: UInt8, k: int) -> Array:
    """Cut the grey values at the k − 1 thresholds that leave the least variance within the classes."""
    from skimage.filters import threshold_multiotsu

    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    bins = 256 if k <= 4 else 64  # every set of thresholds is tried
    return 1 + np.digitize(grey, threshold_multiotsu(grey.astype(np.float32), k, bins))


def as_picture(image: Array) -> UInt8:
    """Return an 8-bit picture as it is, and of any other image the first three principal components, stretched."""
    if image.dtype == np.uint8 and np.atleast_3d(image).shape[2] in (1, 3):
        return image
    pixels = image.reshape(image.shape[0] * image.shape[1], -1).astype(np.float32)
    components = cv2.PCAProject(pixels, *cv2.PCACompute(pixels, None, maxComponents=3 if pixels.shape[1] > 2 else 1))
    stretched = 255 * (components - components.min(0)) / np.maximum(np.ptp(components, axis=0), 1e-9)
    return np.rint(stretched).astype(np.uint8).reshape(*image.shape[:2], -1).squeeze()
