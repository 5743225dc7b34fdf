"""Store a model of each method and kind of site, with an image and its labels: python -m tests.models.store.

Run this once when the model file's `format_version` rises. The folders of older formats stay, and are never remade.
"""

from pathlib import Path

import imageio.v3 as iio

import segtool
from benchmarks.mosaics import SAMPLE_PLATES, compose, load_plates, read_picture, with_variants
from segtool.storage.model_file import FORMAT_VERSION

HERE = Path(__file__).parent
CURRENT = HERE / f"format-{FORMAT_VERSION}"
LEAVES = 6


def store() -> None:
    """Each model is fitted to a whole picture, and labels a part of it."""
    kinds = {
        "lattice": ("textures", compose(with_variants(load_plates(), LEAVES), 0, LEAVES, (320, 320)).image),
        "regions": ("objects", read_picture(SAMPLE_PLATES.parent / "coffee.jpg")[::3, ::3]),
    }
    CURRENT.mkdir()
    for kind, (mode, picture) in kinds.items():
        rows, cols = picture.shape[:2]
        part = picture[rows // 5 : -rows // 5, cols // 5 : -cols // 5]
        iio.imwrite(CURRENT / f"{kind}.png", part)
        for method in ("pdc", "hier"):
            model = segtool.fit(picture, 3, method=method, max_k=LEAVES, config={"mode": mode})
            model.save(CURRENT / f"{kind}-{method}.npz")
            result = model.apply(part)
            iio.imwrite(CURRENT / f"{kind}-{method}-k3.png", result.labels)
            if method == "hier":
                iio.imwrite(CURRENT / f"{kind}-{method}-k{LEAVES}.png", result.level(LEAVES))


if __name__ == "__main__":
    store()
