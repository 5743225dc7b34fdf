"""How many classes a lattice holds, judged from the cues of their merges."""

import numpy as np

from segtool.data.arrays import Float64
from segtool.refine.merging import EXPONENTS, Merges

# The evidence that a merge joins two textures is a weighted sum of logs, fitted like the prices.
WEIGHTS = {
    "constant": -0.13,
    "smaller share": 3.61,
    "larger share": 1.15,
    "joint share": 2.38,
    "colour distance": 2.48,
    "texture distance": 0.81,
    "distance": -2.38,
    "separation": 4.8,
    "typical variance": 12.62,
    "total variance": -5.93,
    "contact": -3.88,
    "touching": 1.92,
    "cells": 2.32,  # of the lattice. Among few, chance alone sets classes apart
    "classes": 2.66,  # that it leaves. The more there are, the smaller each is, and the cheaper to join
    "prices before": -0.3,  # the mean of the few merges before it, which tells the noise of this image
    "texture before": 0.6,  # the same for the texture distance
    "texture per class": 2.86,  # the texture distance over the classes left: most of all, whether there is only one
}
BEFORE = 4


def likely_counts(merges: Merges, most: int) -> list[int]:
    """Return the numbers of classes from 1 to at most `most`, the likeliest first.

    A number scores the evidence of all the merges that it leaves undone, so one dear merge among cheap ones is no stop.
    """
    if not len(merges.prices):
        return [1]
    evidence = sum(WEIGHTS[name] * term for name, term in evidence_terms(merges).items())
    return (np.argsort(-np.r_[0, np.cumsum(evidence)][:most], kind="stable") + 1).tolist()


def evidence_terms(merges: Merges) -> dict[str, Float64]:
    """Return each term of WEIGHTS for each merge, the last merge first."""
    cues, left = dict(zip(EXPONENTS, merges.cues.T, strict=True)), np.arange(1.0, len(merges.prices) + 1)
    return cues | {
        "constant": np.ones_like(left),
        "cells": np.full_like(left, np.log(merges.area)),
        "classes": np.log(left),
        "prices before": _before(merges.prices),
        "texture before": _before(cues["texture distance"]),
        "texture per class": cues["texture distance"] / left,
    }


def _before(values: Float64) -> Float64:
    return np.convolve(np.r_[values[1:], [values[-1]] * BEFORE], np.full(BEFORE, 1 / BEFORE), "valid")
