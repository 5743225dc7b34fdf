"""Several regressions on the strokes, each at its own grain, trusted as far as they predict left-out strokes."""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.modes.guided.exemplars import Painted, held_out_groups
from segtool.modes.guided.ridge import fit_ridge, predict
from segtool.modes.guided.stacks import refine
from segtool.modes.guided.views import Views

# The views of each expert, which lie on one lattice. The coarsest experts come first.
EXPERTS = (
    ("area", "surroundings"),
    ("texture",),
    ("colour",),
    ("detail", "spots"),
    ("detail", "patch"),
    ("detail", "contrast"),
    ("colour", "region"),
    ("region", "position"),
)
VIEWS = tuple(dict.fromkeys(name for names in EXPERTS for name in names))
SHARPNESS = 1.2  # of the kernel, shared among an expert's views
RIDGE = 0.15  # for a cell that is at least half painted
CHOOSINESS = 1.5  # trust falls by a factor of e to this power where the error is twice the best
LEAST_ERROR = 0.05  # smaller errors are all as good
LEAST_TRUST = 0.1  # of the best expert's; one with less is not asked


@dataclass(frozen=True)
class Experts:
    """The exemplars, and what each expert makes of them."""

    exemplars: Float32  # (axes of all VIEWS in turn, exemplars)
    coefficients: Float32  # (EXPERTS, exemplars, classes)
    trust: Float32  # (2, EXPERTS): in an image without strokes, and in one with them. Each row sums to 1.


def fit_experts(exemplars: Views, painted: Painted, count: int, one_image: bool) -> tuple[Experts, Float32]:
    """Fit the (axes, exemplars) of each view. Also return the (exemplars, classes) scores of the left-out strokes."""
    targets = np.eye(count, dtype=np.float32)[painted.classes] - np.float32(1 / count)
    weights, groups = np.minimum(2 * painted.shares, 1), held_out_groups(painted)
    ridges = (RIDGE / weights).astype(np.float32)
    fits = [
        fit_ridge(_together(exemplars, names), targets, ridges, groups, SHARPNESS / len(names)) for names in EXPERTS
    ]
    coefficients, left_out = (np.stack(part) for part in zip(*fits, strict=True))
    errors = np.square(left_out - targets).sum(2) @ weights / weights.sum()
    anywhere = np.array(["position" not in names for names in EXPERTS])
    # The pieces of one stroke lie together, so they would speak for the position whatever the classes are.
    by_position = one_image and np.median(np.bincount(painted.classes[painted.starts[:-1]])) >= 2
    trust = np.stack([_trust(errors, anywhere), _trust(errors, anywhere | by_position)])
    experts = Experts(np.concatenate([exemplars[name] for name in VIEWS]), coefficients, trust)
    return experts, np.tensordot(trust[0], left_out, 1)


def _trust(errors: Float32, allowed: Array) -> Float32:
    best = errors[allowed].min()
    trust = np.exp(-CHOOSINESS * np.maximum(errors - best, 0) / max(best, LEAST_ERROR)) * allowed
    trust[trust < LEAST_TRUST] = 0
    return (trust / trust.sum()).astype(np.float32)


def _together(views: Views, names: tuple[str, ...]) -> Float32:
    return np.concatenate([views[name] for name in names])


def expert_scores(experts: Experts, views: Views, has_strokes: bool) -> Float32:
    """Return the (classes, rows, cols) scores of the cells. A class's own strokes score about 1 above the others."""
    ends = np.cumsum([len(views[name]) for name in VIEWS])
    exemplars = dict(zip(VIEWS, np.split(experts.exemplars, ends[:-1]), strict=True))
    scores = np.zeros((experts.coefficients.shape[2], *views[EXPERTS[0][0]].shape[1:]), np.float32)
    for names, coefficients, trust in zip(EXPERTS, experts.coefficients, experts.trust[int(has_strokes)], strict=True):
        if (times := views[names[0]].shape[1] // scores.shape[1]) > 1:
            scores = refine(scores, times)
        if trust:
            own = _together(exemplars, names)
            scores += predict(own, coefficients * trust, [views[name] for name in names], SHARPNESS / len(names))
    return scores
