"""Several regressions on the strokes, each at its own grain, trusted as far as they predict left-out strokes."""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Array, Float32, Int64
from segtool.modes.guided.exemplars import Painted, held_out_groups
from segtool.modes.guided.ridge import fit_ridge, predict
from segtool.modes.guided.stacks import refine
from segtool.modes.guided.views import Views

# The views of each expert, which lie on one lattice, and how much fine detail it loses. The coarsest come first.
EXPERTS = {
    ("area", "surroundings"): 1.0,
    ("texture",): 0.7,
    ("colour",): 0.0,
    ("detail", "spots"): 0.2,
    ("detail", "patch"): 0.0,
    ("detail", "contrast"): 0.5,
    ("colour", "region"): 0.3,
    ("region", "position"): 1.0,
}
VIEWS = tuple(dict.fromkeys(name for names in EXPERTS for name in names))
SHARPNESS = 0.8  # of the kernel, shared among an expert's views
RIDGE = 0.18  # for a cell that is at least half painted
CHOOSINESS = 1.5  # trust falls by a factor of e to this power where the error is twice the best
LEAST_ERROR = 0.1  # smaller errors are all as good
EASY, FINENESS = 0.8, 2.0  # above this accuracy of colour alone, trust falls by up to e to this power with coarseness
LEAST_TRUST = 0.1  # of the best expert's; one with less is not asked


@dataclass(frozen=True)
class Experts:
    """The exemplars, and what each expert makes of them."""

    exemplars: Float32  # (axes of all VIEWS in turn, exemplars)
    coefficients: Float32  # (EXPERTS, exemplars, classes)
    trust: Float32  # (2, EXPERTS): in an image without strokes, and in one with them. Each row sums to 1.


@dataclass(frozen=True)
class Trial:
    """How the strokes fared when they were left out."""

    guesses: Int64  # (exemplars,): the class that all experts together gave each
    colour_accuracy: float  # the mean over the classes of the share that colour alone got right
    error: float  # the mean squared one of all experts together; a guess at random has 1


def fit_experts(exemplars: Views, painted: Painted, count: int, one_image: bool) -> tuple[Experts, Trial]:
    """Fit the (axes, exemplars) of each view. Position means something only within one image."""
    classes, weights, groups = painted.classes, np.minimum(2 * painted.shares, 1), held_out_groups(painted)
    targets = np.eye(count, dtype=np.float32)[classes] - np.float32(1 / count)
    ridges = (RIDGE / weights).astype(np.float32)
    fits = [
        fit_ridge(_together(exemplars, names), targets, ridges, groups, SHARPNESS / len(names)) for names in EXPERTS
    ]
    coefficients, left_out = (np.stack(part) for part in zip(*fits, strict=True))
    errors = np.square(left_out - targets).sum(2) @ weights / weights.sum()
    right = left_out[list(EXPERTS).index(("colour",))].argmax(1) == classes
    colour_accuracy = float(np.mean(np.bincount(classes, right) / np.bincount(classes)))
    # Strokes that colour alone gets right are right at any grain. They cannot show what a coarse one loses.
    ease = max(colour_accuracy - EASY, 0) / (1 - EASY)
    merits = -CHOOSINESS * errors / max(errors.min(), LEAST_ERROR) - FINENESS * ease * np.array([*EXPERTS.values()])
    # The pieces of one stroke lie together, so they would speak for the position whatever the classes are.
    by_position = one_image and np.median(np.bincount(classes[painted.starts[:-1]])) >= 2
    anywhere = np.array(["position" not in names for names in EXPERTS])
    trust = np.stack([_trust(np.where(allowed, merits, -np.inf)) for allowed in (anywhere, anywhere | by_position)])
    experts = Experts(np.concatenate([exemplars[name] for name in VIEWS]), coefficients, trust)
    together = np.tensordot(trust[0], left_out, 1)
    error = float(np.square(together - targets).sum() / np.square(targets).sum())
    return experts, Trial(together.argmax(1), colour_accuracy, error)


def _trust(merits: Array) -> Float32:
    trust = np.exp(merits - merits.max())
    trust[trust < LEAST_TRUST] = 0
    return (trust / trust.sum()).astype(np.float32)


def _together(views: Views, names: tuple[str, ...]) -> Float32:
    return np.concatenate([views[name] for name in names])


def expert_scores(experts: Experts, views: Views, has_strokes: bool) -> Float32:
    """Return the (classes, rows, cols) scores of the cells. A class's own strokes score about 1 above the others."""
    ends = np.cumsum([len(views[name]) for name in VIEWS])
    exemplars = dict(zip(VIEWS, np.split(experts.exemplars, ends[:-1]), strict=True))
    scores = np.zeros((experts.coefficients.shape[2], *views[VIEWS[0]].shape[1:]), np.float32)
    for names, coefficients, trust in zip(EXPERTS, experts.coefficients, experts.trust[int(has_strokes)], strict=True):
        if (times := views[names[0]].shape[1] // scores.shape[1]) > 1:
            scores = refine(scores, times)
        if trust:
            own = _together(exemplars, names)
            scores += predict(own, coefficients * trust, [views[name] for name in names], SHARPNESS / len(names))
    return scores
