"""The images from which the choice of mode and the mode objects learn, and how a result on each is scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np

from benchmarks.mosaics import SAMPLE_PLATES, load_plates
from benchmarks.scenes import agreement, true_count
from benchmarks.sets import Case, scene_sets, stored_sets
from calibration import drawings
from segtool.data.arrays import Array, UInt8
from segtool.data.windows import read_all
from segtool.engine.scoring import Rules, score_pair
from segtool.settings.run import InputSettings
from segtool.storage.images import open_raster

PHOTOGRAPH_K = 3  # as in the benchmarks
DETAILS, DETAIL_SIDE = 30, 256  # parts that are cut from each set of large scenes, and their side in pixels
SLIVER = 0.01  # a class with less than this share of a part is not labelled in it
# How many images of each kind are drawn, with data and without.
DRAWN = {
    "phases": (180, 16),
    "grains": (60, 6),
    "page": (30, 3),
    "patterns": (100, 6),
    "graphics": (50, 6),
    "land": (80, 4),
    "mosaic": (200, 16),
    "plate": (50, 6),
    "photograph": (40, 12),
}
# Where the right mode is known: the points that textures, objects and phases lose, with k given and with k chosen.
# Mosaics lose about so much. A single texture is one class, but if it must be split, then by tone and not into blobs.
KNOWN_SCORES = {
    "mosaic": ((0, -40, -40), (0, -40, -40)),
    "plate": ((-10, -10, 0), (0, -40, -40)),
    "photograph": ((-8, 0, -8), (-8, 0, -8)),
    "from the air": ((-20, 0, -5), (-20, 0, -5)),  # these two are model-labelled, from overlays
    "from orbit": ((-20, -15, 0), (-20, -15, 0)),
}
DRAWN_NATURES = {"mosaic": "mosaic", "patterns": "mosaic", "plate": "plate", "photograph": "photograph"}
UNLABELLED = {"brodatz": "plate", "aerial": "from the air", "geotiff": "from orbit"}  # folders of DATA


@dataclass(frozen=True)
class Loaded:
    """An image, and what is known of it."""

    image: Array
    truths: Sequence[Array]  # one map of classes, in which 0 is not labelled; several people's regions; or none
    of_regions: bool = False

    @property
    def k(self) -> int:
        """The number of classes that a user would ask for."""
        return true_count(self.truths[0]) if self.truths and not self.of_regions else PHOTOGRAPH_K

    def score(self, labels: Array) -> float:
        """Return the covering of regions, or else the mean IoU, × 100."""
        if self.of_regions:
            return 100 * score_pair(labels, list(self.truths), Rules(regions=True)).covering
        return agreement(labels, self.truths[0]).iou


@dataclass(frozen=True)
class Stored:
    """An image of a benchmark set."""

    case: Case
    is_mosaic: bool = False  # its truth counts from 0

    def load(self) -> Loaded:
        image, truths = self.case.load()
        return Loaded(image, [truth + self.is_mosaic for truth in truths], self.case.is_photograph)


@dataclass(frozen=True)
class Detail:
    """A square part of a scene, in which the same classes look larger. Of a few places, that with most is taken."""

    case: Case
    seed: int

    def load(self) -> Loaded:
        (image, (truth,)), rng = self.case.load(), np.random.default_rng(self.seed)
        corners = rng.integers(np.subtract(truth.shape, DETAIL_SIDE), size=(4, 2))
        places = [np.s_[top : top + DETAIL_SIDE, left : left + DETAIL_SIDE] for top, left in corners]
        parts = [(image[place].copy(), _without_slivers(truth[place])) for place in places]
        image, truth = max(parts, key=lambda part: true_count(part[1]))
        return Loaded(image, [truth])


def _without_slivers(truth: Array) -> Array:
    return truth * (np.bincount(truth.ravel()) >= SLIVER * truth.size)[truth]


@dataclass(frozen=True)
class Unlabelled:
    """An image that has no truth."""

    path: Path

    def load(self) -> Loaded:
        tile = read_all(open_raster(self.path, InputSettings(), None))
        return Loaded(
            tile.pixels if tile.valid is None else np.where(tile.valid[..., None], tile.pixels, np.float32("nan")), []
        )


@dataclass(frozen=True)
class Drawn:
    """How to draw one image."""

    kind: str  # a function of `drawings`
    seed: int
    plates: Path

    def load(self) -> Loaded:
        rng, draw = np.random.default_rng([crc32(self.kind.encode()), self.seed]), getattr(drawings, self.kind)
        if self.kind == "photograph":
            return Loaded(draw(rng), [])
        image, truth = draw(rng, _plates(self.plates)) if self.kind in ("grains", "mosaic", "plate") else draw(rng)
        return Loaded(image, [] if self.kind == "plate" else [truth])


Example = Stored | Detail | Unlabelled | Drawn


@dataclass(frozen=True)
class Kind:
    """Examples that are alike, and so are left out together."""

    examples: Sequence[Example]
    nature: str | None = None  # a key of KNOWN_SCORES; without one, the examples are segmented and scored


def kinds(data: Path | None) -> dict[str, Kind]:
    """Return the drawn kinds, and the sets in DATA."""
    found: dict[str, Kind] = {}
    if data:
        for name, cases in scene_sets(data).items():
            found[name] = Kind([Stored(case) for case in cases])
            if large := [case for case in cases if min(case.load()[1][0].shape) > 1.5 * DETAIL_SIDE]:
                found[f"{name}, details"] = Kind([Detail(large[seed % len(large)], seed) for seed in range(DETAILS)])
        for name, cases in stored_sets(data).items():
            is_mosaic = not cases[0].is_photograph
            found.setdefault(name, Kind([Stored(case, is_mosaic) for case in cases], "mosaic" if is_mosaic else None))
        for name, nature in UNLABELLED.items():
            if paths := [path for path in sorted(data.glob(f"{name}/*")) if "truth" not in path.name]:
                found[name] = Kind([Unlabelled(path) for path in paths], nature)
    for kind, (many, few) in DRAWN.items():
        folders = [SAMPLE_PLATES] + ([data / "brodatz"] * 4 if data else [])
        examples = [Drawn(kind, seed, folders[seed % len(folders)]) for seed in range(many if data else few)]
        found[f"drawn {kind}"] = Kind(examples, DRAWN_NATURES.get(kind))
    return found


@cache
def _plates(folder: Path) -> list[UInt8]:
    return load_plates(folder)
