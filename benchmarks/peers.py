"""What a user could run instead of segtool. Each takes an 8-bit grey or RGB image, and returns labels from 1."""

import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks import recipe
from benchmarks.recipe import gabor_kmeans, kmeans, nearest
from segtool.data.arrays import Array, UInt8

TEXTURE_SMOOTHING, PHOTOGRAPH_SMOOTHING = recipe.TEXTURE_SMOOTHING, 8
SUPERPIXELS = 400
COLOUR_SMOOTHING = 1  # σ in pixels
CLUSTERED_PIXELS = 20_000  # about as many are seen by k-means on colour


@cache
def load_recipe(path: Path | None) -> Callable[..., Array]:
    """Return the `segment(image, k, smoothing)` of a script, or else the plain Gabor + k-means."""
    return runpy.run_path(str(path))["segment"] if path else gabor_kmeans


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
    return nearest(vectors, kmeans(pixels[:: 1 + len(pixels) // CLUSTERED_PIXELS], k))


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
