"""Several regressions on the strokes, each at its own grain, trusted as far as they predict left-out strokes."""

import numpy as np

from segtool.data.arrays import Array, Float32, Int64
from segtool.frozen import frozen
from segtool.modes.guided.exemplars import Painted, held_out_groups
from segtool.modes.guided.ridge import fit_ridge, predict
from segtool.modes.guided.stacks import refine
from segtool.modes.guided.views import Views


@frozen
class Expert:
    """One regression."""

    views: tuple[str, ...]  # which lie on one lattice
    coarseness: float  # from 0 to 1: how much fine detail it loses


COLOUR = Expert(("colour",), 0)
POSITION = Expert(("region", "position"), 1)
TEXTURE, GRAIN = Expert(("texture",), 0.7), Expert(("grain",), 0.7)  # with direction, and without
EXPERTS = (  # the coarsest lattices come first
    Expert(("area", "surroundings"), 1),
    TEXTURE,
    GRAIN,
    COLOUR,
    Expert(("detail", "spots"), 0.2),
    Expert(("detail", "patch"), 0),
    Expert(("detail", "contrast"), 0.5),
    Expert(("colour", "region"), 0.3),
    POSITION,
)
VIEWS = tuple(dict.fromkeys(name for expert in EXPERTS for name in expert.views))
SHARPNESS = 0.8  # of the kernel, shared among an expert's views
RIDGE = 0.22  # for a cell that is at least half painted, in a class of average size
CHOOSINESS = 1.5  # trust falls by a factor of e to this power where the error is twice the least
LEAST_ERROR = 0.1  # differences between smaller errors count as if the least were this
EASY, FINENESS = 0.8, 2.0  # above this accuracy of colour alone, trust falls by up to e to this power with coarseness
# Direction seldom carries over to other images. It is doubted there, unless the error is much higher without it.
DOUBT_OF_DIRECTION = (0.15, 0.4), (1.5, 0)  # that rise of the error, and the logarithm of the trust that is lost
LEAST_TRUST = 0.2  # of the best expert's; one with less is not asked


@frozen
class Experts:
    """The exemplars, and what each expert makes of them."""

    exemplars: Float32  # (axes of all VIEWS in turn, exemplars)
    coefficients: Float32  # (EXPERTS, exemplars, classes)
    trust: Float32  # (2, EXPERTS): in an image without strokes, and in one with them. Each row sums to 1.


@frozen
class Trial:
    """How the strokes fared when they were left out."""

    guesses: Int64  # (exemplars,): the class that all experts together gave each
    colour_accuracy: float  # the mean over the classes of the share that colour alone got right
    error: float  # the mean squared one of all experts together; a guess at random has 1


def fit_experts(exemplars: Views, painted: Painted, count: int, one_image: bool) -> tuple[Experts, Trial]:
    """Fit the (axes, exemplars) of each view. Position means something only within one image."""
    classes, weights, groups = painted.classes, np.minimum(2 * painted.shares, 1), held_out_groups(painted)
    targets, sizes = np.eye(count, dtype=np.float32)[classes] - np.float32(1 / count), np.bincount(classes)
    ridges = (RIDGE / weights * sizes[classes] / sizes.mean()).astype(np.float32)
    fits = [fit_ridge(_together(exemplars, e), targets, ridges, groups, SHARPNESS / len(e.views)) for e in EXPERTS]
    coefficients, left_out = (np.stack(part) for part in zip(*fits, strict=True))
    errors = np.square(left_out - targets).sum(2) @ weights / weights.sum()
    colour_accuracy = float(np.mean(np.bincount(classes, left_out[EXPERTS.index(COLOUR)].argmax(1) == classes) / sizes))
    # The pieces of one stroke lie together, so they would speak for the position whatever the classes are.
    by_position = one_image and np.median(np.bincount(classes[painted.starts[:-1]])) >= 2
    trust = _trust(errors, colour_accuracy, bool(by_position))
    together = np.tensordot(trust[0], left_out, 1)
    error = float(np.square(together - targets).sum() / np.square(targets).sum())
    experts = Experts(np.concatenate([exemplars[name] for name in VIEWS]), coefficients, trust)
    return experts, Trial(together.argmax(1), colour_accuracy, error)


def _trust(errors: Array, colour_accuracy: float, by_position: bool) -> Float32:
    """Strokes that colour alone gets right are right at any grain, and cannot show what a coarse one loses."""
    ease = max(colour_accuracy - EASY, 0) / (1 - EASY)
    merits = -CHOOSINESS * errors / max(errors.min(), LEAST_ERROR)
    merits -= FINENESS * ease * np.array([expert.coarseness for expert in EXPERTS])
    both, texture = np.stack([merits, merits]), EXPERTS.index(TEXTURE)
    both[0, texture] -= np.interp(errors[EXPERTS.index(GRAIN)] - errors[texture], *DOUBT_OF_DIRECTION)
    both[: 1 if by_position else 2, EXPERTS.index(POSITION)] = -np.inf
    trust = np.exp(both - both.max(1, keepdims=True))
    trust[trust < LEAST_TRUST] = 0
    return (trust / trust.sum(1, keepdims=True)).astype(np.float32)


def _together(views: Views, expert: Expert) -> Float32:
    return np.concatenate([views[name] for name in expert.views])


def expert_scores(experts: Experts, views: Views, has_strokes: bool) -> Float32:
    """Return the (classes, rows, cols) scores of the cells. A class's own strokes score about 1 above the others."""
    ends = np.cumsum([len(views[name]) for name in VIEWS])
    exemplars = dict(zip(VIEWS, np.split(experts.exemplars, ends[:-1]), strict=True))
    scores = np.zeros((experts.coefficients.shape[2], *views[VIEWS[0]].shape[1:]), np.float32)
    for expert, coefficients, trust in zip(EXPERTS, experts.coefficients, experts.trust[int(has_strokes)], strict=True):
        own = [views[name] for name in expert.views]
        if (times := own[0].shape[1] // scores.shape[1]) > 1:
            scores = refine(scores, times)
        if trust:
            scores += predict(_together(exemplars, expert), coefficients * trust, own, SHARPNESS / len(own))
    return scores
