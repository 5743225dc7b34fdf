"""Several regressions on the strokes, each at its own grain, trusted as far as they predict left-out strokes."""

import numpy as np

from segtool.data.arrays import Array, Bool, Float32, Int64
from segtool.frozen import frozen
from segtool.modes.guided.exemplars import Painted, held_out_groups
from segtool.modes.guided.ridge import fit_ridge, predict
from segtool.modes.guided.stacks import refine
from segtool.modes.guided.steadying import steady_metric
from segtool.modes.guided.views import AXES, Views


@frozen
class Expert:
    """One regression."""

    views: tuple[str, ...]  # it works on the lattice of the first, which is the finest
    coarseness: float  # from 0 to 1: how much fine detail it loses


COLOUR = Expert(("colour",), 0)
POSITION = Expert(("region", "position"), 1)
TEXTURE, GRAIN = Expert(("texture",), 0.7), Expert(("grain",), 0.7)  # with direction, and without
LOCAL = (  # the coarsest lattices come first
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
# These need several painted images, from which each learns a `steady_metric`. They are asked only in unpainted ones.
STEADY = (
    Expert(("detail", "contrast", "spots", "grain"), 0.5),
    Expert(("contrast", "region"), 0.5),
    Expert(("detail", "spots"), 0.2),
    Expert(("spots", "grain"), 0.7),
)
EXPERTS = (*LOCAL, *STEADY)
BESIDE_STEADY = (COLOUR, TEXTURE)  # the local experts that are still asked there
MOST_AXES = AXES * max(len(expert.views) for expert in STEADY)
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
    metrics: Float32  # (STEADY, MOST_AXES, MOST_AXES), each padded with zeros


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
    coefficients, left_out = np.zeros((2, len(EXPERTS), *targets.shape), np.float32)
    metrics = np.zeros((len(STEADY), MOST_AXES, MOST_AXES), np.float32)
    for index, expert in enumerate(LOCAL if one_image else EXPERTS):
        own = _together(exemplars, expert)
        if (metric := _metric(metrics, index, len(own))) is not None:
            metric[:] = steady_metric(own, painted)
            own = metric @ own
        coefficients[index], left_out[index] = fit_ridge(own, targets, ridges, groups, SHARPNESS / len(expert.views))
    errors = np.square(left_out - targets).sum(2) @ weights / weights.sum()
    colour_accuracy = float(np.mean(np.bincount(classes, left_out[EXPERTS.index(COLOUR)].argmax(1) == classes) / sizes))
    # The pieces of one stroke lie together, so they would speak for the position whatever the classes are.
    by_position = one_image and np.median(np.bincount(classes[painted.starts[:-1]])) >= 2
    trust = _trust(errors, colour_accuracy, _asked(one_image, bool(by_position)))
    together = np.tensordot(trust[0], left_out, 1)
    error = float(np.square(together - targets).sum() / np.square(targets).sum())
    experts = Experts(np.concatenate([exemplars[name] for name in VIEWS]), coefficients, trust, metrics)
    return experts, Trial(together.argmax(1), colour_accuracy, error)


def _asked(one_image: bool, by_position: bool) -> Bool:
    """Return (2, EXPERTS): which may be asked in an image without strokes, and in one with them."""
    anywhere = [one_image or expert in BESIDE_STEADY for expert in LOCAL] + [not one_image] * len(STEADY)
    asked = np.array([anywhere, np.arange(len(EXPERTS)) < len(LOCAL)])
    asked[:, EXPERTS.index(POSITION)] = False, by_position
    return asked


def _trust(errors: Array, colour_accuracy: float, asked: Bool) -> Float32:
    """Strokes that colour alone gets right are right at any grain, and cannot show what a coarse one loses."""
    ease = max(colour_accuracy - EASY, 0) / (1 - EASY)
    merits = -CHOOSINESS * errors / max(errors[: len(LOCAL)].min(), LEAST_ERROR)
    merits -= FINENESS * ease * np.array([expert.coarseness for expert in EXPERTS])
    both, texture = np.stack([merits, merits]), EXPERTS.index(TEXTURE)
    both[0, texture] -= np.interp(errors[EXPERTS.index(GRAIN)] - errors[texture], *DOUBT_OF_DIRECTION)
    both[~asked] = -np.inf
    trust = np.exp(both - both.max(1, keepdims=True))
    trust[trust < LEAST_TRUST] = 0
    return (trust / trust.sum(1, keepdims=True)).astype(np.float32)


def _together(views: Views, expert: Expert) -> Float32:
    return np.concatenate([views[name] for name in expert.views])


def _metric(metrics: Float32, index: int, axes: int) -> Float32 | None:
    """Return the part of the metrics that belongs to the expert at this place in EXPERTS, if it has one."""
    return metrics[index - len(LOCAL), :axes, :axes] if index >= len(LOCAL) else None


def expert_scores(experts: Experts, views: Views, has_strokes: bool) -> Float32:
    """Return the (classes, rows, cols) scores of the cells. A class's own strokes score about 1 above the others."""
    ends = np.cumsum([len(views[name]) for name in VIEWS])
    exemplars = dict(zip(VIEWS, np.split(experts.exemplars, ends[:-1]), strict=True))
    scores = np.zeros((experts.coefficients.shape[2], *views[VIEWS[0]].shape[1:]), np.float32)
    for index, (expert, trust) in enumerate(zip(EXPERTS, experts.trust[int(has_strokes)], strict=True)):
        scores = _on_lattice(scores, views[expert.views[0]])
        if trust:
            own, known = [_on_lattice(views[name], scores) for name in expert.views], _together(exemplars, expert)
            metric = _metric(experts.metrics, index, len(known))
            scores += predict(known, experts.coefficients[index] * trust, own, SHARPNESS / len(own), metric)
    return scores


def _on_lattice(planes: Float32, finer: Float32) -> Float32:
    times = finer.shape[1] // planes.shape[1]
    return refine(planes, times) if times > 1 else planes
