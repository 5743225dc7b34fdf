"""Store a model of each mode and method, with an image and its labels: python -m tests.models.store.

Run this once when the model file's `format_version` rises. The folders of older formats stay, and are never remade.
"""

from pathlib import Path

import imageio.v3 as iio
import numpy as np

import segtool
from benchmarks.mosaics import SAMPLES, compose, load_plates, read_picture, with_variants
from benchmarks.phase_images import phase_volume
from segtool.storage.model_file import FORMAT_VERSION

HERE = Path(__file__).parent
CURRENT = HERE / f"format-{FORMAT_VERSION}"
LEAVES = 6


def store() -> None:
    """Each model is fitted to a whole picture, and labels a part of it."""
    pictures = {
        "textures": compose(with_variants(load_plates(), LEAVES), 0, LEAVES, (320, 320)).image,
        "objects": read_picture(SAMPLES / "coffee.jpg")[::3, ::3],
        "phases": phase_volume(0, planes=12)[0][0],
        "guided": read_picture(SAMPLES / "tissue/3.jpg"),
    }
    CURRENT.mkdir()
    for mode, picture in pictures.items():
        rows, cols = picture.shape[:2]
        part = np.ascontiguousarray(picture[rows // 5 : -rows // 5, cols // 5 : -cols // 5])
        iio.imwrite(CURRENT / f"{mode}.png", part)
        if mode == "guided":
            models = [segtool.fit(picture, strokes=SAMPLES / "strokes/3.png")]
        else:
            models = [segtool.fit(picture, 3, method=method, max_k=LEAVES, mode=mode) for method in ("pdc", "hier")]
        for model in models:
            model.save(CURRENT / f"{mode}-{model.method}.npz")
            result = model.apply(part)
            iio.imwrite(CURRENT / f"{mode}-{model.method}-k3.png", result.labels)
            if model.method == "hier":
                iio.imwrite(CURRENT / f"{mode}-hier-k{LEAVES}.png", result.level(LEAVES))


if __name__ == "__main__":
    store()
