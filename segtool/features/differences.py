"""Signed differences between neighbouring pixels.

Magnitudes cannot tell bright specks on a dark ground from dark ones on a bright ground, or light from the left from
light from the right. These can, and as they span three pixels at most, they also say most exactly where a border lies.
"""

from collections.abc import Iterator

import cv2

from segtool.data.arrays import Float32
from segtool.settings.features import FeatureSettings

NAMES = ("step 0°", "step 45°", "step 90°", "step 135°", "curvature 0°", "curvature 90°")


def difference_names(settings: FeatureSettings) -> tuple[str, ...]:
    """Name the planes that `differences` yields."""
    return NAMES if settings.differences and settings.wavelengths else ()


def differences(light: Float32, settings: FeatureSettings) -> Iterator[Float32]:
    """Yield the first differences in four directions, and the second ones along both axes."""
    if not difference_names(settings):
        return
    padded = cv2.copyMakeBorder(light, 1, 1, 1, 1, cv2.BORDER_REFLECT_101)
    rows, cols = light.shape

    def step(down: int, right: int) -> Float32:
        return padded[1 + down : 1 + down + rows, 1 + right : 1 + right + cols] - light

    yield from (step(down, right) for down, right in ((0, 1), (1, 1), (1, 0), (1, -1)))
    yield from (step(down, right) + step(-down, -right) for down, right in ((0, 1), (1, 0)))
