"""The README's picture, with default settings: python -m figures.samples."""

from pathlib import Path

import cv2
import numpy as np

from benchmarks.mosaics import SAMPLES, read_picture
from figures.runs import run
from segtool.data.arrays import UInt8
from segtool.report.overlay import WHITE
from segtool.report.pictures import encode, resize_picture
from segtool.settings.root import Settings
from segtool.storage.atomic import write_bytes

NAMES = ("mosaic.png", "coffee.jpg", "rocket.jpg")
HEIGHT, GAP = 300, 3


def samples_picture() -> UInt8:
    """Return each sample above what `segtool segment-pdc -k 3` makes of it."""
    runs = [run(read_picture(SAMPLES / name), "pdc", Settings(k=3)) for name in NAMES]
    return np.hstack([np.vstack([_framed(found.picture), _framed(found.overlay())]) for found in runs])


def _framed(picture: UInt8) -> UInt8:
    sized = resize_picture(picture, (HEIGHT, HEIGHT * picture.shape[1] // len(picture)))
    return np.asarray(cv2.copyMakeBorder(sized, GAP, GAP, GAP, GAP, cv2.BORDER_CONSTANT, value=WHITE), np.uint8)


if __name__ == "__main__":
    write_bytes(Path(__file__).parents[1] / "docs" / "samples.jpg", encode(samples_picture(), ".jpg"))
