"""What the speed benchmarks work on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np

from benchmarks.mosaics import SAMPLES, read_picture
from benchmarks.peers import load_recipe
from benchmarks.phase_images import phase_image
from benchmarks.sets import fresh_sets, stored_sets
from segtool.data.arrays import Array, UInt8

IMAGES = 5  # of each kind
FIRST_SEED = 2000  # of mosaics on which nothing was tuned


def _three_phases() -> Iterator[UInt8]:
    drawn = (phase_image(seed, 512) for seed in count(FIRST_SEED))
    return (
        one.image.squeeze()
        for one in drawn
        if len(np.unique(one.truth)) == 3 and np.atleast_3d(one.image).shape[2] in (1, 3)
    )


def fine_phases(shape: tuple[int, int]) -> UInt8:
    """Return three noisy tones, with a region for about every 150 pixels."""
    grains, noise = np.random.default_rng(FIRST_SEED).standard_normal((2, *shape), np.float32)
    grains = cv2.GaussianBlur(grains, None, 2)
    phases = np.digitize(grains, np.array([-0.5, 0.5]) * grains.std()).astype(np.float32)
    return cv2.convertScaleAbs(cv2.GaussianBlur(50 + 70 * phases, None, 0.7) + 6 * noise)


def three_strokes(shape: tuple[int, ...]) -> UInt8:
    """Return a line for each of three classes, wherever they fall."""
    rows, cols = shape[:2]
    strokes = np.zeros((rows, cols), np.uint8)
    for label, top in enumerate((rows // 8, rows // 2, rows * 7 // 8), 1):
        strokes[top : top + 3, cols * 3 // 8 : cols * 5 // 8] = label
    return strokes


@dataclass(frozen=True)
class Workload:
    """The images, the rival and the number of rounds."""

    data: Path | None
    recipe: Path | None
    rounds: int
    scratch: Path

    @property
    def rival(self) -> Callable[..., Array]:
        return load_recipe(self.recipe)

    @cached_property
    def photograph_files(self) -> list[Path]:
        sets = stored_sets(self.data).values() if self.data else ()
        found = [case.image for cases in sets for case in cases if case.is_photograph]
        return [path.absolute() for path in found or sorted(SAMPLES.glob("*.jpg"))]

    @cached_property
    def kinds(self) -> dict[str, tuple[list[UInt8], int]]:
        """Some images of each kind, and their k."""
        return {
            "Mosaics, k = 5": (self.mosaics("fresh5", (512, 512), IMAGES), 5),
            "Mosaics, k = 16": (self.mosaics("fresh16", (512, 512), IMAGES), 16),
            "Phases, k = 3": (list(islice(_three_phases(), IMAGES)), 3),
            "Photographs, k = 3": ([read_picture(path) for path in self.photograph_files[:IMAGES]], 3),
        }

    def mosaics(self, kind: str, shape: tuple[int, int], count: int) -> list[UInt8]:
        cases = fresh_sets(self.data, range(FIRST_SEED, FIRST_SEED + count), [shape])[kind]
        return [case.load()[0] for case in cases]

    def of_mode(self, mode: str, shape: tuple[int, int]) -> UInt8:
        """Return an image of any size, of the kind that a mode is for."""
        if mode == "objects":
            return cv2.resize(read_picture(self.photograph_files[-1]), shape[::-1], interpolation=cv2.INTER_CUBIC)
        if mode == "phases":
            return fine_phases(shape)
        return self.mosaics("fresh5", shape, 1)[0]

    def folder(self, count: int, side: int | None = None) -> Path:
        """Return a folder of photographs, or of their top left corners."""
        folder = self.scratch / f"{count}-{side}"
        if not folder.exists():
            folder.mkdir()
            pictures = (read_picture(path)[:side, :side] for path in self.photograph_files)
            for index, picture in enumerate(islice(cycle(pictures), count)):
                iio.imwrite(folder / f"{index:05d}.jpg", picture, quality=92)
        return folder
