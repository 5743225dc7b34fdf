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
from segtool.modes.phases.counting import CUES, summed_cues
from segtool.modes.phases.imaging import GRAIN, LEAST_BLUR
from segtool.modes.phases.planes import blurred, noise_gain
from segtool.modes.phases.survey import survey
from segtool.modes.phases.unmixing import likeliest, strengths_for, unmix_image
from segtool.settings.root import Settings

TARGET = Path(segtool.__file__).parent / "modes/phases/calibration.json"
FIRST_SEED, LEFT_OUT = 10_000, 120  # the images with lower seeds are left out, here and for the benchmark
QUICK = 0.03
UNMIXING_IMAGES, UNMIXING_SIDE = 300, 128
STEPS, BATCH, NUDGE, MOMENTUM = 250, 64, 0.08, 0.7
FIRST_STRIDE, LAST_STRIDE = 0.05, 0.008
LARGEST_RISE = 4  # points of merit, so that one hopeless image does not steer
PULL = 0.3  # toward the first weights, so that those which hardly matter do not wander
BLUR_ERRORS = (0.65, 1.05)  # a fit measures too little blur under noise, by a factor in this range
SHARE_PRICE = 2  # points of IoU, for a point of error in a phase's share
COUNTING_IMAGES, SINGLE_EVERY = 500, 11
RIDGE = 1e-3
FIRST_WEIGHTS = {
    "smoothing": [-0.7, -0.5, 0.8, 0.3],
    "neighbourhood": [0.3, 0, -0.2, 0],
    "first_variance": [1.5, 0.8, 0.5, 0.5],
    "step": [1, 0, 0.5, 0],
    "variance": [0.8, 0, 0.5, 0.5],
    "edge_variance": [-1.5, 0.3, 0, 0],
    "prior": [2.2, 0, 0, 0],
}


@dataclass(frozen=True)
class Case:
    """An image in units of its noise, with its tones and blur."""

    planes: Array
    tones: Array
    blur: float
    truth: Array

    def merit(self, weights: dict[str, list[float]], blur_error: float = 1.0) -> float:
        strengths = strengths_for(self.tones, max(self.blur * blur_error, LEAST_BLUR), weights)
        shares = unmix_image(self.planes, None, self.tones, np.zeros(len(self.tones)), strengths)
        result = agreement(likeliest(shares), self.truth)
        return result.iou - SHARE_PRICE * result.share_error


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


def fit_unmixing(steps: int, images: int) -> dict[str, list[float]]:
    """Ascend the merit. Its slope is estimated from a random nudge to either side, another for each image."""
    cases = [as_known(phase_image(FIRST_SEED + index, UNMIXING_SIDE)) for index in range(images)]
    weights, rng = np.array(list(FIRST_WEIGHTS.values())), np.random.default_rng(0)
    first, slope = weights, np.zeros_like(weights)
    for stride in np.geomspace(FIRST_STRIDE, LAST_STRIDE, steps):
        nudges = rng.normal(0, NUDGE, (BATCH, *weights.shape))
        batch = zip(rng.choice(len(cases), BATCH), nudges, rng.uniform(*BLUR_ERRORS, BATCH), strict=True)
        rises = [
            cases[index].merit(named(weights + nudge), error) - cases[index].merit(named(weights - nudge), error)
            for index, nudge, error in batch
        ]
        slope = MOMENTUM * slope + np.tensordot(np.clip(rises, -LARGEST_RISE, LARGEST_RISE), nudges, 1)
        weights = weights + stride * (slope / (np.sqrt(np.mean(slope**2)) or 1) - PULL * (weights - first))
    return named(weights)


def count_example(seed: int) -> Array:
    """Return the summed cues of each number of phases, less those of the true one."""
    picture = phase_image(seed, single=seed % SINGLE_EVERY == 0)
    found = survey([Tile(picture.image, None, 255.0, picture.image.shape[2] == 3)], "pdc", Settings())
    summed = summed_cues(found.mixtures)
    return summed - summed[min(picture.truth.max(), len(summed)) - 1]


def fit_counting(examples: Sequence[Array]) -> Array:
    """Maximise the likelihood of the true number of phases."""

    def loss(weights: Array) -> float:
        return float(np.mean([logsumexp(example @ weights) for example in examples]) + RIDGE * weights @ weights)

    return minimize(loss, np.zeros(len(CUES))).x


def calibrate(data: Path | None, run_all: Callable[..., Iterable]) -> dict:
    """Return the content of calibration.json. The images are drawn; without `data` a few of them show that it runs."""
    effort = 1 if data else QUICK
    unmixing = fit_unmixing(round(effort * STEPS), round(effort * UNMIXING_IMAGES))
    counting = fit_counting(list(run_all(count_example, FIRST_SEED + np.arange(round(effort * COUNTING_IMAGES)))))
    others = range(round(effort * LEFT_OUT))
    merit = fmean(as_known(phase_image(seed, UNMIXING_SIDE)).merit(unmixing) for seed in others)
    right = fmean((example @ counting).max() <= 0 for example in run_all(count_example, others))
    header = ["Mean IoU less twice the error of a share, with the tones known", "k right"]
    print_table("Phases, on images that were left out", header, [[f"{merit:.1f}", f"{right:.0%}"]])
    return {"counting": dict(zip(CUES, counting.round(3).tolist(), strict=True)), "unmixing": unmixing}
