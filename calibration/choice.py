"""Fits the choice of mode: each example is segmented in every mode, and a small model learns to lose least by choosing.

It depends on all three modes, so it is fitted after them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import segtool
from benchmarks.sets import SCENES
from benchmarks.tables import print_table
from calibration.examples import KNOWN_SCORES, Example, kinds
from segtool.data.arrays import Array, Float64
from segtool.engine.choice import vote
from segtool.engine.cues import measure_cues
from segtool.engine.light import light_images
from segtool.engine.recognition import CALIBRATION, MODES, Recogniser, with_k
from segtool.engine.sampling import PATCH_PIXELS, draw_patches
from segtool.engine.survey import PATCHES, survey
from segtool.settings.root import Settings
from segtool.storage.arrays import array_raster

TARGET = CALIBRATION
FULL_SET = 20  # a set of fewer images counts for less, and one of more counts as one set
# Sets that stand for several kinds of image, or that have very few images, count for more.
WEIGHTS = {"bsds": 6, "aerial": 3, "geotiff": 3, "brodatz": 2, "drawn phases": 3, "drawn mosaic": 3} | {
    f"drawn {kind}": 2 for kind in ("land", "grains", "plate", "patterns", "photograph")
}
CROPS = 3  # parts of each image that are also looked at, so that the model cannot learn the images by heart
JITTER = 0.1  # standard deviations of noise on each cue, so that no fine distinction is relied on
MEMBERS, UNITS = 5, 10  # the model is the mean of so many fits, each with so many soft thresholds
SHRINKAGE = 0.12  # the price of a squared weight
STEPS = 300


@dataclass(frozen=True)
class Measured:
    """One example's scores and cues."""

    k: int
    scores: Float64  # (2, modes): with k given, and with k chosen
    views: list[dict[str, float]]  # as the program sees it
    unfit: tuple[str, ...]
    other_views: list[dict[str, float]]  # of parts of it


def calibrate(data: Path | None, run_all: Callable[..., Iterable]) -> dict:
    """Print how the choice does on each set, also when fitted without it, and return the model."""
    sets = {
        name: list(run_all(measure, [(example, kind.nature) for example in kind.examples]))
        for name, kind in kinds(data).items()
    }
    model = fit(sets)
    tested = [name for name in sets if not (data and name.startswith("drawn")) and "," not in name]
    others = run_all(fit, ({other: sets[other] for other in sets if other.split(",")[0] != name} for name in tested))
    left_out = dict(zip(tested, others, strict=True))
    header = [
        "",
        *MODES,
        "The best for each image",
        "Chosen",
        "Chosen, set left out",
        "Modes (set left out)",
        "The same, k chosen",
    ]
    print_table(
        "The choice of mode: scores, or where the right mode is known, losses", header, rows(sets, model, left_out)
    )
    return {name: value if name == "cues" else np.round(value, 4).tolist() for name, value in asdict(model).items()}


def measure(job: tuple[Example, str | None]) -> Measured:
    """Segment an example in every mode, unless the right one is known, and measure its cues."""
    example, nature = job
    loaded = example.load()
    if nature:
        scores = np.array(KNOWN_SCORES[nature], np.float64)
    else:  # a mode that suits an image with k given is taken to suit it without
        results = (segtool.segment_pdc(loaded.image, loaded.k, mode=mode, jobs=1) for mode in MODES)
        scores = np.array([[loaded.score(result.labels) for result in results]] * 2)
    return Measured(loaded.k, scores, *look_at(loaded.image))


def look_at(image: Array) -> tuple[list[dict[str, float]], tuple[str, ...], list[dict[str, float]]]:
    """Return the cues of an image's views, the modes that are unfit for it, and the cues of some parts of it."""
    settings, rng = Settings(), np.random.default_rng(int(np.nansum(image)))
    images = [image, *(_part(image, turned=crop % 2 == 0, rng=rng) for crop in range(CROPS))]
    if image.shape[2:] == (3,):
        images[-1] = cv2.cvtColor(images[-1], cv2.COLOR_RGB2GRAY)
    rasters = [light_images([array_raster(each, settings.input, None)], settings.input)[0] for each in images]
    whole, *parts = (survey(raster, settings) for raster in rasters)
    others = [view for part in parts for view in part.views]
    if image.shape[0] * image.shape[1] > 6 * PATCH_PIXELS:  # as if it were part of a large image
        others.append(draw_patches(rasters[0], PATCHES, rng))
    return [measure_cues(view) for view in whole.views], whole.unfit, [measure_cues(view) for view in others]


def _part(image: Array, turned: bool, rng: np.random.Generator) -> Array:
    rows, cols = (np.array(image.shape[:2]) * rng.uniform(0.65, 0.95, 2)).astype(int)
    top, left = rng.integers(np.subtract(image.shape[:2], (rows, cols)) + 1)
    part = image[top : top + rows, left : left + cols]
    return np.ascontiguousarray(part.swapaxes(0, 1) if turned else part)


def fit(sets: dict[str, list[Measured]]) -> Recogniser:
    """Fit a model to every view of every example, with its k given and not."""
    views, losses = [], []
    for name, examples in sets.items():
        weight = WEIGHTS.get(name, 1) / max(len(examples), FULL_SET)
        for one in examples:
            seen = one.views + one.other_views
            for k, scores in zip((one.k, "auto"), one.scores, strict=True):
                views += [with_k(view, k) for view in seen]
                losses += [(scores.max() - scores) * weight / (2 * len(seen))] * len(seen)
    cues, values = tuple(views[0]), np.array([list(view.values()) for view in views])
    untrained = Recogniser(cues, values.mean(0), values.std(0) + 1e-6, np.empty(0), np.empty(0))
    inputs, rng = untrained.inputs(views), np.random.default_rng(0)
    noises = np.pad(rng.normal(0, JITTER, (MEMBERS, *values.shape)), [(0, 0), (0, 0), (0, 1)])
    thresholds, weights = zip(*(_fit_member(inputs + noise, np.array(losses), rng) for noise in noises), strict=True)
    direct, of_units = np.split(np.array(weights) / MEMBERS, [inputs.shape[1]], axis=1)
    return replace(untrained, thresholds=np.hstack(thresholds), weights=np.vstack([direct.sum(0), *of_units]))


def _fit_member(inputs: Float64, loss: Float64, rng: np.random.Generator) -> tuple[Float64, Float64]:
    """Minimise the logistic loss of each mode against a view's best one, weighted by the points between them."""
    best, each, count = loss.argmin(1), np.arange(len(loss)), inputs.shape[1]

    def unpack(flat: Float64) -> tuple[Float64, Float64]:
        return flat[: count * UNITS].reshape(count, UNITS), flat[count * UNITS :].reshape(-1, len(MODES))

    def cost(flat: Float64) -> tuple[float, Float64]:
        thresholds, weights = unpack(flat)
        units = np.tanh(inputs @ thresholds)
        odds = inputs @ weights[:count] + units @ weights[count:]
        leads = odds - odds[each, best][:, None]
        pulls = loss * expit(leads)
        pulls[each, best] -= pulls.sum(1)
        slopes = inputs.T @ (pulls @ weights[count:].T * (1 - units**2)), inputs.T @ pulls, units.T @ pulls
        total = (loss * np.logaddexp(0, leads)).sum() + SHRINKAGE * flat @ flat
        return total, np.concatenate(slopes, axis=None) + 2 * SHRINKAGE * flat

    start = rng.normal(0, 0.2, count * UNITS + (count + UNITS) * len(MODES))
    return unpack(minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": STEPS}).x)


def choices(model: Recogniser, examples: Sequence[Measured], k_given: bool) -> list[int]:
    """Return the mode that the program would choose for each example."""
    odds = (model.odds([with_k(view, one.k if k_given else "auto") for view in one.views]) for one in examples)
    return [int(vote(each, one.unfit).argmin()) for each, one in zip(odds, examples, strict=True)]


def rows(sets: dict[str, list[Measured]], model: Recogniser, left_out: dict[str, Recogniser]) -> Iterator[list[str]]:
    """Each tested set's mean scores with k given and how often it gets each mode, and then the mean of the scenes."""
    means = {}
    for name, without in left_out.items():
        scores = np.array([one.scores[0] for one in sets[name]])
        picks = [choices(each, sets[name], k_given) for k_given in (True, False) for each in (model, without)]
        chosen = (np.choose(pick, scores.T).mean() for pick in picks[:2])
        means[name] = [*scores.mean(0), scores.max(1).mean(), *chosen]
        counts = ["/".join(map(str, np.bincount(pick, minlength=len(MODES)))) for pick in picks]
        yield [
            name,
            *(f"{mean:.1f}" for mean in means[name]),
            "{} ({})".format(*counts[:2]),
            "{} ({})".format(*counts[2:]),
        ]
    if scenes := [means[name] for name in SCENES if name in means]:
        yield ["Mean of the scenes", *(f"{fmean(column):.1f}" for column in zip(*scenes, strict=True)), "", ""]
