"""Fitting the exponents of a merge's price, so that the cheapest pair is the one whose joining loses least.

The examples are merged with the exponents so far, and each late step is kept as a decision among some pairs. The truth
says what each pair would lose. The exponents then minimise the loss to be expected if cheaper pairs are likelier.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from calibration.textures.examples import Pieces
from segtool.data.arrays import Array, Float32, Float64
from segtool.modes.textures.merging import CUES, Merger

LATE_STEPS = 14  # the merges before the true number of classes is reached
RIGHT_PAIRS, WRONG_PAIRS = 8, 16  # the cheapest pairs within a true class, and across two, that a decision holds
CLASS_BALANCE = 0.25  # the part of the loss in which each true class counts alike, however small
DECAY = 2e-7  # times the squared exponents, added to the loss


@dataclass(frozen=True)
class Decisions:
    """Steps of merging, each with some pairs that could have been joined."""

    cues: Float32  # (steps, pairs, cues)
    losses: Float32  # (steps, pairs), as shares of the image, beyond that of the step's best pair
    weights: Float32  # (steps,)
    sources: Array  # (steps,)


def decisions(examples: Sequence[Pieces], exponents: Float64, earlier: Decisions | None = None) -> Decisions:
    """Merge the examples, and add their late steps to any earlier ones."""
    steps = [(*step, each.example.weight, each.example.source) for each in examples for step in _steps(each, exponents)]
    columns = [np.array(column) for column in zip(*steps, strict=True)]
    if earlier:
        columns = [np.concatenate(both) for both in zip(vars(earlier).values(), columns, strict=True)]
    return Decisions(*columns)


def _steps(pieces: Pieces, exponents: Float64) -> Iterator[tuple[Float32, Float32]]:
    count, classes = pieces.overlaps.shape
    sizes = pieces.overlaps.sum(0)
    shares = pieces.overlaps * ((1 - CLASS_BALANCE) / sizes.sum() + CLASS_BALANCE / (classes * sizes))
    merger = Merger(pieces.summaries, pieces.colours, exponents)
    for left in range(min(count, classes + LATE_STEPS), classes, -1) if classes > 1 else ():
        groups = merger.merge_until(left)
        alive = np.unique(groups)
        held = (alive[:, None] == groups) @ shares
        later, earlier = np.tril_indices(left, -1)
        order = merger.prices[alive[later], alive[earlier]].argsort()
        right = (held.argmax(1)[later] == held.argmax(1)[earlier])[order]
        chosen = np.resize(np.r_[order[right][:RIGHT_PAIRS], order[~right][:WRONG_PAIRS]], RIGHT_PAIRS + WRONG_PAIRS)
        later, earlier = later[chosen], earlier[chosen]
        values, cues = _best_outcomes(held, earlier, later), merger.cues[alive[later], alive[earlier]]
        yield (cues - cues[0]).astype(np.float32), (values.max() - values).astype(np.float32)


def _best_outcomes(held: Float64, kept: Array, taken: Array) -> Float64:
    """Return, for each pair, the share that can still end up right once it is joined. `held` is (groups, classes).

    At best each group joins the class of which it holds most. But as many groups as classes must remain, so for each
    class that gets none, one of the smallest spare groups is lost.
    """
    pairs, joined = np.arange(len(kept)), np.tile(held, (len(kept), 1, 1))
    joined[pairs, kept] += held[taken]
    joined = joined[np.arange(len(held)) != taken[:, None]].reshape(len(kept), -1, held.shape[1])
    best = joined.max(2)
    claims = (joined.argmax(2)[..., None] == np.arange(held.shape[1])) * best[..., None]
    leaders = claims.max(1, keepdims=True)
    spare = np.sort(np.where(((claims == leaders) & (leaders > 0)).any(2), 1, best), axis=1)
    return best.sum(1) - (spare * (np.arange(spare.shape[1]) < (leaders == 0).sum(2))).sum(1)


def fit_exponents(steps: Decisions, left_out: str | None = None) -> Float64:
    """Return the exponents with the least expected loss over all sources but one, starting from 0."""
    used = steps.sources != left_out
    cues, losses = steps.cues[used].reshape(-1, len(CUES)), steps.losses[used]
    weights = (steps.weights[used] / steps.weights[used].sum()).astype(np.float32)

    def loss(exponents: Float64) -> tuple[float, Float64]:
        chances = softmax(-(cues @ exponents.astype(np.float32)).reshape(losses.shape), axis=1)
        chances[chances < 1e-12] = 0  # denormals are slow
        expected = np.vecdot(chances, losses)
        slopes = (chances * (expected[:, None] - losses) * weights[:, None]).ravel() @ cues
        return float(weights @ expected) + DECAY * exponents @ exponents, slopes + 2 * DECAY * exponents

    options = {"maxiter": 100, "ftol": 1e-8, "gtol": 1e-7}
    return minimize(loss, np.zeros(len(CUES)), jac=True, method="L-BFGS-B", options=options).x
