"""One ranking of the numbers of classes, which `-k auto`, `validate` and the report all show.

Hofmann et al. rank a tree's levels by the range of λ over which each has the least cost + λ log k. A mode that judges k
by other evidence stores costs whose ranges are as wide as that evidence, so the paper's criterion gives its ranking.
"""

import numpy as np

from segtool.data.arrays import Float64

RANKED = 4  # levels that get a range of λ: the choice and its runners-up
TIE_BREAK = 1e-3  # of two levels with one score, the one with fewer classes gets the wider range


def ranked_counts(scores: Float64) -> list[int]:
    """Return the numbers of classes, the likeliest first. `scores[k - 1]` is k's, and -inf rules k out."""
    order = np.argsort(-scores, kind="stable")
    return (order[np.isfinite(scores[order])] + 1).tolist()


def ranking_costs(scores: Float64) -> Float64:
    """Return a cost for each level under which `stable_levels` ranks them as `ranked_counts` does.

    The scores should be about log-odds. The likeliest level gets a stability of 1, and one that scores x less gets
    1 / (1 + x). The cost falls from each level to the next by λ times the rise in log k, and is 0 at the last.
    """
    best = np.array(ranked_counts(scores)[:RANKED]) - 1
    stabilities = np.zeros(len(scores))
    stabilities[best] = 1 / (1 + scores[best[0]] - scores[best]) / (1 + TIE_BREAK * np.arange(len(best)))
    takeovers = np.exp(-stabilities.cumsum())[:-1]  # the λ below which level k + 1 is cheaper than level k
    savings = takeovers * np.diff(np.log(np.arange(1, len(scores) + 1)))
    return np.r_[savings[::-1].cumsum()[::-1], 0]
