"""How fine an image's detail is, from the octaves of a Laplacian pyramid."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Float64
from segtool.data.raster import Tile
from segtool.features.probe import probe

OCTAVES = 5  # the first holds wavelengths of about 2 to 4 pixels, and the last 32 to 64
# An octave with less than this share of the contrast two octaves up is empty. Sharp textures have 0.6 or more in
# their finest octave, and the same enlarged twice have 0.3 to 0.45.
EMPTY_OCTAVE = 0.5


def octave_contrasts(patches: Sequence[Tile]) -> Float64:
    """Return the median over the patches of each octave's mean amplitude. Blank patches do not count."""
    filled = [contrasts for contrasts in map(_contrasts, patches) if any(contrasts)] or [[0.0] * OCTAVES]
    return np.sort(filled, axis=0)[len(filled) // 2]


def empty_octaves(contrasts: Float64) -> int:
    """Return how many times an image can be halved before it loses detail of its typical texture.

    Sensor noise fills the first octave of an oversampled image, so a later empty one counts too, unless the first is
    the stronger texture.
    """
    empty = (contrasts[:-2] < EMPTY_OCTAVE * contrasts[2:]) & (contrasts[0] < contrasts[2:])
    empty[2] &= contrasts[1] < EMPTY_OCTAVE**2 * contrasts[4]  # or it is only the slope that coarse textures have
    return int(np.flatnonzero(empty).max(initial=-1)) + 1


def fineness(contrasts: Float64, patches: Sequence[Tile]) -> float:
    """Return the contrast of the second octave, the finest with little noise, as a share of the whole image's."""
    spread = np.concatenate([probe([p.pixels], p.valid, len(patches))[0] for p in patches]).mean(1, np.float64).std()
    return float(contrasts[1] / spread) if spread else 0.0


def _contrasts(patch: Tile) -> list[float]:
    pixels = patch.pixels.astype(np.float32)
    share = 1.0
    if patch.valid is not None:
        pixels[~patch.valid], share = pixels[patch.valid].mean(axis=0), patch.valid.mean()
    level = pixels.mean(axis=2)
    amplitudes = []
    for _ in range(OCTAVES):
        coarser = cv2.pyrDown(level)
        amplitudes.append(float(np.abs(level - cv2.pyrUp(coarser, dstsize=level.shape[::-1])).mean() / share))
        level = coarser
    return amplitudes
