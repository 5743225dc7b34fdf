"""The peer for strokes: a random forest on multi-scale filters, as in ilastik, Weka and scikit-image's gallery."""

from collections.abc import Callable, Sequence

import numpy as np

from segtool.data.arrays import Array

MOST_FILTERED_BANDS = 8  # a spectrum is a feature vector as it is


def learn(images: Sequence[Array], strokes: Sequence[Array]) -> Callable[[Array], Array]:
    """Return a function that labels an image with the classes that are painted on these."""
    forest = _grown([_vectors(image)[own > 0] for image, own in zip(images, strokes, strict=True)], strokes)
    return lambda image: _labels(forest, _vectors(image))


def segment(image: Array, strokes: Array) -> Array:
    """Label an image from its own strokes, filtering it once."""
    vectors = _vectors(image)
    return _labels(_grown([vectors[strokes > 0]], [strokes]), vectors)


def _vectors(image: Array) -> Array:
    from skimage.feature import multiscale_basic_features

    if image.ndim == 3 and image.shape[2] > MOST_FILTERED_BANDS:
        return image.astype(np.float32)
    return multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=2 if image.ndim == 3 else None)


def _grown(examples: Sequence[Array], strokes: Sequence[Array]):
    from sklearn.ensemble import RandomForestClassifier

    answers = np.hstack([own[own > 0] for own in strokes])
    return RandomForestClassifier(50, max_depth=10, max_samples=0.5, random_state=0).fit(np.vstack(examples), answers)


def _labels(forest, vectors: Array) -> Array:
    return forest.predict(np.vstack(vectors)).reshape(vectors.shape[:2])
