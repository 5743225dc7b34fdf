"""The images on which segtool is measured: folders with truth, and mosaics that are composed when they are needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.mosaics import SAMPLE_PLATES, compose, load_plates, read_picture, with_variants
from segtool.data.arrays import Array, UInt8
from segtool.storage.label_files import find_label_files, read_truths

# Textures, patches, and small and thin regions of each kind of mosaic.
MOSAICS = {"fresh5": (5, 5, 0), "fresh16": (16, 16, 0), "fresh7in16": (7, 16, 0), "fresh-thin": (5, 5, 2)}
KNOWN_ORDER = ("brodatz5", "brodatz16", "patches7", "outex", "prague-grey", "prague-colour", "steel", "bsds")
# The scenes whose classes can be found without strokes.
SCENES = ("dubai", "glas", "hyperspectral", "neurites", "outdoor", "phases", "rwtd", "seabed", "steel")


@dataclass(frozen=True)
class FileCase:
    """An image and its truth."""

    image: Path
    truth: Path

    @property
    def is_photograph(self) -> bool:
        """Photographs come with several people's regions, and textures with one map of classes."""
        return self.truth.suffix == ".mat"

    def load(self) -> tuple[Array, list[Array]]:
        return np.load(self.image) if self.image.suffix == ".npy" else read_picture(self.image), read_truths(self.truth)


@dataclass(frozen=True)
class MosaicCase:
    """How to compose one mosaic."""

    plates: Path
    kind: str
    seed: int
    shape: tuple[int, int]
    is_photograph = False

    def load(self) -> tuple[UInt8, list[Array]]:
        textures, patches, details = MOSAICS[self.kind]
        mosaic = compose(_plates(self.plates, textures), self.seed, textures, self.shape, patches, details)
        return mosaic.image, [mosaic.truth]


Case = FileCase | MosaicCase


def stored_sets(data: Path) -> dict[str, Sequence[Case]]:
    """Return each DATA/bench/SET whose images/ and truth/ are paired by name."""
    folders = {images.parent.name: images.parent for images in sorted(data.glob("bench/*/images"))}
    return {name: paired(folders[name]) for name in dict.fromkeys([*filter(folders.get, KNOWN_ORDER), *folders])}


def scene_sets(data: Path) -> dict[str, list[FileCase]]:
    """Return the real scenes in DATA/scenes. In their truth, 0 means not labelled."""
    return {name: paired(data / "scenes" / name) for name in SCENES if (data / "scenes" / name).is_dir()}


def paired(folder: Path) -> list[FileCase]:
    """Return the images of a folder that has images/ and truth/, paired by name."""
    images, truths = (find_label_files(folder / part) for part in ("images", "truth"))
    return [FileCase(images[key][0], truths[key][0]) for key in images]


def fresh_sets(data: Path | None, seeds: range, shapes: Sequence[tuple[int, int]]) -> dict[str, Sequence[Case]]:
    """Return mosaics of the plates in DATA/brodatz, or of the sample textures, for each kind and size."""
    plates = data / "brodatz" if data else SAMPLE_PLATES
    return {
        kind + f" {cols}×{rows}" * (len(shapes) > 1): [MosaicCase(plates, kind, seed, (rows, cols)) for seed in seeds]
        for kind in MOSAICS
        for rows, cols in shapes
    }


@cache
def _plates(folder: Path, least: int) -> list[UInt8]:
    return with_variants(load_plates(folder), least)
