"""The images to which the constants are fitted, and what merging knows of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.mosaics import SAMPLE_PLATES, compose, load_plates
from benchmarks.sets import Case, scene_sets, stored_sets
from calibration import drawings
from segtool.api.arguments import planes_of
from segtool.data.arrays import Array, Float64, UInt8
from segtool.data.progress import silent
from segtool.engine.fitting import fit_model
from segtool.features.histograms import count_cells
from segtool.modes.textures.fitting import solve_lattice
from segtool.modes.textures.grouping import Grouping
from segtool.modes.textures.summaries import Summaries
from segtool.numerics.repeating import repeat
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.solvers.solving import leaves_wanted

TEXTURED_SCENES = ("dubai", "glas", "rwtd", "seabed")  # the steel scenes are in bench/ already
SOURCES = {"patches7": "brodatz", "brodatz5": "brodatz", "brodatz16": "brodatz"}  # sets that share their textures
SOURCES |= {"prague-grey": "prague", "prague-colour": "prague", "drawn mosaics": "samples"}
# How much a set counts, unless it is 1. The classes of real scenes are partly a matter of meaning, and drawn images are
# there to keep the constants from failing on other kinds. A set also counts more with the root of its size.
WEIGHTS = {"steel": 0.4, "composed": 0.3, "one plate": 0.4, "sample mosaics": 0.5, "drawn mosaics": 0.1}
WEIGHTS |= {"flat tones": 0.2} | dict.fromkeys([*TEXTURED_SCENES, "drawn land"], 0.06)
SHAPES = ((512, 512), (300, 450), (256, 256), (384, 384), (640, 560), (512, 512), (1200, 800))
COUNTS = (2, 3, 4, 2, 6, 3, 8, 11)  # of the textures in a composed mosaic
SPECK_RADII = (24, 48)
NOISES = (0, 1, 3, 8, 20)  # deviations, about flat tones
DRAWN = {
    "drawn mosaics": lambda rng: drawings.mosaic(rng, _plates(SAMPLE_PLATES)),
    "drawn land": drawings.land,
}
SETTINGS = changed(Settings(), {"mode": "textures"})
FEATURES_ONLY = changed(SETTINGS, {"k": 2, "refine.prior": False, "refine.merge": False, "refine.borders": False})


@dataclass(frozen=True)
class Composed:
    """A mosaic of the plates in a folder, or of flat tones. Every third one has a small disc of one more texture."""

    plates: Path | None
    seed: int
    textures: int

    def load(self) -> tuple[UInt8, list[Array]]:
        rng, shape = np.random.default_rng(self.seed), SHAPES[self.seed % len(SHAPES)]
        count = self.textures + 1
        if self.plates:
            known = _plates(self.plates)
            plates = [known[index] for index in rng.permutation(len(known))[:count]]
        else:
            noise = rng.choice(NOISES) * rng.standard_normal((*shape, 3), np.float32)
            plates = [(tone + noise).clip(0, 255).astype(np.uint8) for tone in rng.uniform(20, 235, (count, 3))]
        mosaic = compose(plates[-self.textures :], self.seed, self.textures, shape, self.textures * rng.integers(1, 3))
        image, truth = mosaic.image, mosaic.truth
        if not self.plates and self.seed % 2:  # long, straight borders look most like textures of their own
            truth = cv2.resize(
                rng.integers(self.textures, size=(2, 3), dtype=np.uint8) + 1,
                shape[::-1],
                interpolation=cv2.INTER_NEAREST,
            )
            image = np.choose(truth[..., None], plates)
        if self.seed % 3 == 0 and 1 < self.textures < len(plates):
            centre = (rng.uniform(0.2, 0.8, 2) * shape[::-1]).astype(int).tolist()
            cv2.circle(truth, centre, int(rng.integers(*SPECK_RADII)), count, cv2.FILLED)
            image[truth == count] = compose(plates[:1], self.seed, 1, shape).image[truth == count]
        return image, [truth]


@dataclass(frozen=True)
class Drawn:
    """An image of one of the kinds in DRAWN."""

    kind: str
    seed: int

    def load(self) -> tuple[UInt8, list[Array]]:
        image, truth = DRAWN[self.kind](np.random.default_rng(self.seed))
        return image, [truth]


_plates = cache(load_plates)


@dataclass(frozen=True)
class Example:
    """One image, turned one way."""

    set_name: str
    source: str  # examples that share textures have one source, and are left out together
    weight: float
    case: Case | Composed | Drawn
    turn: int  # of the eight ways to turn and mirror it
    unlabelled: bool = False  # 0 in its truth is no class


@dataclass(frozen=True)
class Pieces:
    """An example as a round of merging finds it."""

    example: Example
    summaries: Summaries
    colours: int
    overlaps: Float64  # (pieces, true classes), in pixels


def examples(data: Path | None, composed: int) -> list[Example]:
    """List the examples: all that `data` holds, and so many of each kind that is composed."""
    found: list[Example] = []

    def add(name: str, source: str, cases: Sequence, turns: int, unlabelled: bool = False) -> None:
        each = WEIGHTS.get(name, 1) / (len(cases) ** 0.5 * turns)
        found.extend(Example(name, source, each, case, turn, unlabelled) for case in cases for turn in range(turns))

    if data:
        for name, cases in stored_sets(data).items():
            if not cases[0].is_photograph:
                add(name, SOURCES.get(name, name), cases, 8)
        for name, cases in scene_sets(data).items():
            if name in TEXTURED_SCENES:
                add(name, name, cases, 2, unlabelled=True)
        mosaics = [
            Composed(data / "brodatz", seed, COUNTS[seed % len(COUNTS)]) for seed in range(1000, 1000 + 2 * composed)
        ]
        add("composed", "brodatz", mosaics, 1)
        add("one plate", "brodatz", [Composed(data / "brodatz", seed, 1) for seed in range(composed)], 1)
    add("flat tones", "flat tones", [Composed(None, seed, 1 + seed % 5) for seed in range(composed)], 1)
    add(
        "sample mosaics",
        "samples",
        [Composed(SAMPLE_PLATES, seed, 3 - seed % 4 // 3) for seed in range(100, 100 + 2 * composed)],
        1,
    )
    for kind in DRAWN:
        add(kind, SOURCES.get(kind, kind), [Drawn(kind, seed) for seed in range(composed)], 1)
    return found


def cut_up(example: Example, exponents: Float64 | None) -> Pieces:
    """Return the pieces of the second round of merging, or without `exponents` those of the first."""
    image, (truth,) = example.case.load()
    image, truth = (np.rot90(each[::-1] if example.turn % 2 else each, example.turn // 2) for each in (image, truth))
    fit = fit_model(planes_of(np.ascontiguousarray(image), None, SETTINGS), "pdc", FEATURES_ONLY)
    channels, binning = fit.initial.features, fit.model.parameters.binning
    cells, method = count_cells(channels, SETTINGS.sites.spacing), "hier" if example.turn in (1, 2, 4, 7) else "pdc"
    sites, solved = solve_lattice(cells, binning, method, SETTINGS, np.random.default_rng(0), silent)
    labels = sites.spread(solved.solution.labels, cells)
    grouping = Grouping(cells, SETTINGS, leaves_wanted(method, SETTINGS))
    pieces, summaries = grouping.pieces(labels if exponents is None else grouping.first_round(labels, exponents))
    truth = cv2.resize(truth.astype(np.uint8), channels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    pairs = repeat(pieces, cells.spacing, channels.shape).astype(np.intp) * 256 + truth
    overlaps = np.bincount(pairs.ravel(), minlength=256 * (int(pieces.max()) + 1)).reshape(-1, 256)
    overlaps = overlaps[1:, int(example.unlabelled) :]
    return Pieces(example, summaries, grouping.colours, overlaps[:, overlaps.any(0)].astype(np.float64))
