"""Resizing and encoding pictures that are only looked at."""

from typing import Literal

import cv2
import numpy as np

from segtool.data.arrays import UInt8

JPEG_QUALITY = 85
OPTIONS = {
    ".jpg": (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY),
    ".png": (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP),
}


def fitted(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """Return the rows and columns of a picture of this shape whose longer side is `side`."""
    factor = side / max(shape[:2])
    return max(1, round(shape[0] * factor)), max(1, round(shape[1] * factor))


def resize_picture(picture: UInt8, shape: tuple[int, ...]) -> UInt8:
    """Resize by averaging."""
    return np.asarray(cv2.resize(picture, (shape[1], shape[0]), interpolation=cv2.INTER_AREA), np.uint8)


def resize_labels(labels: UInt8, shape: tuple[int, ...]) -> UInt8:
    """Resize without making new values."""
    return np.asarray(cv2.resize(labels, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def encode(picture: UInt8, suffix: Literal[".jpg", ".png"]) -> bytes:
    """Return the file of a grey or RGB picture."""
    ordered = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, ordered, OPTIONS[suffix])[1].tobytes()
