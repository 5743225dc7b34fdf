"""How many classes a lattice holds, judged from the prices of their merges."""

import numpy as np

from segtool.data.arrays import Float64
from segtool.refine.merging import Merges

# The evidence that a merge joins two textures is a weighted sum of these logs, fitted like the prices.
WEIGHTS = {
    "constant": 2.08,
    "price": 1.2,
    "classes": 3.17,  # that it leaves. The more there are, the smaller each is, and the cheaper to join
    "larger share": 1.96,
    "prices before": -0.69,  # the mean of the few merges before it, which tells the noise of this image
    "prices after": -0.28,  # the mean of it and all later ones, which tells how much its textures differ
}
BEFORE = 4


def likely_counts(merges: Merges, most: int) -> list[int]:
    """Return the numbers of classes from 1 to at most `most`, the likeliest first.

    A number scores the evidence of all the merges that it leaves undone, so one dear merge among cheap ones is no stop.
    """
    if not len(merges.prices):
        return [1]
    scores = np.r_[0, np.cumsum(merge_cues(merges) @ list(WEIGHTS.values()))][:most]
    return (np.argsort(-scores, kind="stable") + 1).tolist()


def merge_cues(merges: Merges) -> Float64:
    """Return a row of the terms of WEIGHTS for each merge, the last merge first."""
    prices, left = merges.prices, np.arange(1.0, len(merges.prices) + 1)
    before = np.convolve(np.r_[prices[1:], [prices[-1]] * BEFORE], np.full(BEFORE, 1 / BEFORE), "valid")
    return np.column_stack(
        [left**0, prices, np.log(left), np.log(merges.larger_shares), before, prices.cumsum() / left]
    )
