"""Fit the numbers of the mode phases to synthetic images: the strengths of unmixing, and the evidence for k."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

import segtool
from benchmarks.phase_images import PhaseImage, phase_image
from benchmarks.scenes import agreement
from benchmarks.tables import print_table
from segtool.data.arrays import Array
from segtool.data.raster import Tile
from segtool.modes.phases.counting import CUES, cues
from segtool.modes.phases.imaging import GRAIN, LEAST_BLUR
from segtool.modes.phases.planes import blurred, noise_gain
from segtool.modes.phases.survey import survey
from segtool.modes.phases.unmixing import likeliest, strengths_for, unmix_image
from segtool.settings.root import Settings

TARGET = Path(segtool.__file__).parent / "modes/phases/calibration.json"
FIRST_SEED, LEFT_OUT = 10_000, 120  # the images with lower seeds are left out, here and for the benchmark
QUICK = 0.03
UNMIXING_IMAGES, UNMIXING_SIDE = 300, 128
GENERATIONS, OFFSPRING, BATCH = 250, 12, 12
FIRST_STRIDE, LAST_STRIDE = 0.2, 0.06
COUNTING_IMAGES, SINGLE_EVERY = 500, 11
RIDGE = 1e-3
FIRST_WEIGHTS = {
    "smoothing": [-0.5, -0.5, 0.5, 0],
    "neighbourhood": [0, 0, 0, 0],
    "first_variance": [1, 1, 0, 0],
    "step": [1.5, 0, 0, 0],
    "variance": [1.5, -0.5, 0, 0],
    "edge_variance": [-1, 0.5, 0, 0],
    "prior": [1.5, 0, 0, 0],
}


@dataclass(frozen=True)
class Case:
    """An image in units of its noise, with its tones and blur."""

    planes: Array
    tones: Array
    blur: float
    truth: Array

    def merit(self, weights: dict[str, list[float]]) -> float:
        shares = unmix_image(self.planes, None, self.tones, strengths_for(self.tones, self.blur, weights))
        result = agreement(likeliest(shares), self.truth)
        return result.iou - result.share_error


def as_known(picture: PhaseImage) -> Case:
    """Take the true tones and blur, so that the weights do not make up for a fit that went wrong."""
    blur, image = max(picture.blur, LEAST_BLUR), picture.image.transpose(2, 0, 1).astype(np.float32, order="C")
    clean = blurred(picture.tones.T.astype(np.float32).take(picture.truth - 1, axis=1), blur)
    noise = blurred(image - clean, GRAIN).std() / noise_gain(GRAIN)
    centre = picture.tones.mean(axis=0)
    axes = np.linalg.svd(picture.tones - centre)[2][: len(picture.tones) - 1] / noise
    planes = np.tensordot(axes, image - centre[:, None, None], 1).astype(np.float32)
    return Case(planes, (picture.tones - centre) @ axes.T, blur, picture.truth)


def named(weights: Array) -> dict[str, list[float]]:
    return dict(zip(FIRST_WEIGHTS, weights.round(3).tolist(), strict=True))


def fit_unmixing(generations: int, images: int) -> dict[str, list[float]]:
    """Move again and again to the mean of the best third of some random steps, as judged on a few of the images."""
    cases = [as_known(phase_image(FIRST_SEED + index, UNMIXING_SIDE)) for index in range(images)]
    weights, rng = np.array(list(FIRST_WEIGHTS.values())), np.random.default_rng(0)
    for stride in np.geomspace(FIRST_STRIDE, LAST_STRIDE, generations):
        batch = [cases[index] for index in rng.choice(len(cases), BATCH)]
        steps = rng.normal(0, stride, (OFFSPRING // 2, *weights.shape))
        offspring = weights + np.concatenate([steps, -steps])
        merits = [sum(case.merit(named(child)) for case in batch) for child in offspring]
        weights = offspring[np.argsort(merits)[-OFFSPRING // 3 :]].mean(axis=0)
    return named(weights)


def count_example(seed: int) -> Array:
    """Return the summed cues of each number of phases, less those of the true one."""
    picture = phase_image(seed, single=seed % SINGLE_EVERY == 0)
    found = survey([Tile(picture.image, None, 255.0, picture.image.shape[2] == 3)], "pdc", Settings())
    summed = np.pad(cues(found.mixtures, found.sites.grain).cumsum(axis=0), ((1, 0), (0, 0)))
    return summed - summed[min(picture.truth.max(), len(summed)) - 1]


def fit_counting(examples: Sequence[Array]) -> Array:
    """Maximise the likelihood of the true number of phases."""

    def loss(weights: Array) -> float:
        return float(np.mean([logsumexp(example @ weights) for example in examples]) + RIDGE * weights @ weights)

    return minimize(loss, np.zeros(len(CUES))).x


def calibrate(data: Path | None, run_all: Callable[..., Iterable]) -> dict:
    """Return the content of calibration.json. The images are drawn; without `data` a few of them show that it runs."""
    effort = 1 if data else QUICK
    unmixing = fit_unmixing(round(effort * GENERATIONS), round(effort * UNMIXING_IMAGES))
    counting = fit_counting(list(run_all(count_example, FIRST_SEED + np.arange(round(effort * COUNTING_IMAGES)))))
    others = range(round(effort * LEFT_OUT))
    merit = fmean(as_known(phase_image(seed, UNMIXING_SIDE)).merit(unmixing) for seed in others)
    right = fmean((example @ counting).max() <= 0 for example in run_all(count_example, others))
    header = ["Mean IoU less the error of a share, with the tones known", "k right"]
    print_table("Phases, on images that were left out", header, [[f"{merit:.1f}", f"{right:.0%}"]])
    return {"counting": dict(zip(CUES, counting.round(3).tolist(), strict=True)), "unmixing": unmixing}
