"""Fitting the weights of the evidence by which k is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import softmax

from calibration.textures.examples import TEXTURED_SCENES, Example, Pieces
from segtool.data.arrays import Float64
from segtool.modes.textures.counting import TERMS, count_scores, merge_terms
from segtool.modes.textures.merging import Merger, Merges

LEVELS = 24  # of each tree that are judged
# A level's merit falls by a factor of e to these powers: if it is not the true k, and for each point of error.
WRONG_K, POINT_OF_ERROR = 2, 0.25
LEAST_MERIT = 0.03  # added to each, so that an example that cannot be got right does not sway the fit
ONE_CLASS = 0.01  # the factor on the merit of k = 1 for an image that has more
# The sets whose k is most often wrong count more here than for the prices, by these factors.
EMPHASIS = {"patches7": 2, "prague-grey": 1.7, "one plate": 1.5, "sample mosaics": 2.5, "drawn land": 3}
EMPHASIS |= dict.fromkeys(TEXTURED_SCENES, 1.5)
DECAY = 2e-5  # times the squared weights, added to the loss


@dataclass(frozen=True)
class Tree:
    """The levels of an example's tree."""

    example: Example
    merges: Merges
    errors: Float64  # (levels,), in % of the pixels, with whole cells for borders
    true_k: int

    def chosen_k(self, evidence: Float64) -> int:
        return int(count_scores(self.merges, evidence)[:LEVELS].argmax()) + 1


def grow(pieces: Pieces, exponents: Float64) -> Tree:
    """Merge an example's pieces, and score each level."""
    merges = Merger(pieces.summaries, pieces.colours, exponents).tree()
    errors = []
    for k, groups in enumerate(merges.ancestors[:LEVELS], 1):
        overlaps = (np.arange(k)[:, None] == groups) @ pieces.overlaps
        errors.append(100 - 100 * overlaps[linear_sum_assignment(overlaps, maximize=True)].sum() / overlaps.sum())
    return Tree(pieces.example, merges, np.array(errors), pieces.overlaps.shape[1])


def fit_evidence(trees: Sequence[Tree]) -> Float64:
    """Return the weights under which a level that is drawn by its odds has the most merit, starting from 0."""
    terms, merits = np.zeros((len(trees), LEVELS, len(TERMS))), np.zeros((len(trees), LEVELS))
    for index, tree in enumerate(trees):
        wrong = np.arange(1, len(tree.errors) + 1) != tree.true_k
        faults = WRONG_K * wrong + POINT_OF_ERROR * tree.errors
        terms[index, 1 : len(faults)] = merge_terms(tree.merges)[: LEVELS - 1].cumsum(0)
        terms[index, : len(faults)] -= terms[index, faults.argmin()].copy()
        merits[index, : len(faults)] = np.exp(faults.min() - faults) + LEAST_MERIT
        merits[index, 0] *= ONE_CLASS if tree.true_k > 1 else 1
    barred, flat = np.where(merits > 0, 0, -np.inf), terms.reshape(-1, len(TERMS))
    shares = np.array([tree.example.weight * EMPHASIS.get(tree.example.set_name, 1) for tree in trees])
    shares /= shares.sum()
    # The terms are strongly correlated, so the search runs along their principal axes.
    variances, axes = np.linalg.eigh(flat.T @ flat / len(flat))
    axes /= np.sqrt(variances + 0.1)

    def loss(place: Float64) -> tuple[float, Float64]:
        weights = axes @ place
        chances = softmax((flat @ weights).reshape(merits.shape) + barred, axis=1)
        expected = np.vecdot(chances, merits)
        slopes = (shares[:, None] * chances * (1 - merits / expected[:, None])).ravel() @ flat
        return DECAY * weights @ weights - shares @ np.log(expected), (slopes + 2 * DECAY * weights) @ axes

    return axes @ minimize(loss, np.zeros(len(TERMS)), jac=True, method="L-BFGS-B").x
