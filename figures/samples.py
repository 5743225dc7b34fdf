"""The README's picture, with default settings: python -m figures.samples."""

from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np

import segtool
from benchmarks.mosaics import SAMPLES, read_picture
from segtool.data.arrays import UInt8
from segtool.report.overlay import WHITE, paint
from segtool.report.pictures import encode, resize_picture
from segtool.storage.atomic import write_bytes

UNGUIDED = ("mosaic.png", "coffee.jpg", "tissue/3.jpg")
GUIDED, STROKES = "tissue/2.jpg", "strokes/2.png"
HEIGHT, GAP = 256, 3


def samples_picture() -> UInt8:
    """Return each sample above its three classes: by `segment-pdc -k 3`, and for the last from its strokes."""
    pictures = [np.dstack([read_picture(SAMPLES / name)] * 3)[..., :3] for name in (*UNGUIDED, GUIDED)]
    results = [segtool.segment_pdc(SAMPLES / name, 3) for name in UNGUIDED]
    results.append(segtool.segment_guided(SAMPLES / GUIDED, SAMPLES / STROKES))
    strokes = cv2.dilate(iio.imread(SAMPLES / STROKES, mode="P"), np.ones((3, 3), np.uint8))
    pictures[-1] = np.where(strokes[..., None], paint(strokes), pictures[-1])
    columns = zip(pictures, results, strict=True)
    return np.hstack([np.vstack([_framed(picture), _framed(result.overlay())]) for picture, result in columns])


def _framed(picture: UInt8) -> UInt8:
    sized = resize_picture(np.ascontiguousarray(picture), (HEIGHT, HEIGHT * picture.shape[1] // len(picture)))
    return np.asarray(cv2.copyMakeBorder(sized, GAP, GAP, GAP, GAP, cv2.BORDER_CONSTANT, value=WHITE), np.uint8)


if __name__ == "__main__":
    write_bytes(Path(__file__).parents[1] / "docs" / "samples.jpg", encode(samples_picture(), ".jpg"))
