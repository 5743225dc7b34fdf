"""How many classes a lattice holds, judged from the cues of their merges.

Each merge gets a weight of evidence that it joins two textures: a weighted sum of terms, with the weights of
calibration.json. A number of classes scores the evidence of all the merges that it leaves undone, so one dear merge
among cheap ones is no reason to stop.
"""

import numpy as np

from segtool.data.arrays import Array, Float64
from segtool.modes.textures.merging import CUES, Merges

MOST_CHOSEN = 32  # the weights were fitted to fewer classes than this
BEFORE = 10  # merges, whose mean price tells the noise of this image
USUAL = 23  # the last merges, whose mean cues describe the image as a whole

# Two kinds of merge are plain, whatever the weights say. The limits are on the logs of the cues.
STRIP_THINNESS, SHARED_COLOUR = 0.3, -1.0  # a strip of a cell or two that has its neighbour's colour is a border
FAR, OWN_COLOUR = 5.0, -1.5  # a group 12 deviations away, with hardly a colour in common, is a class however small
PLAIN = 5.0  # the least evidence, for or against, that these get
STANDS_OUT = 30  # a log price this far above those before it counts more

FOR_EVERY_MERGE = (
    "log cells",  # among few cells, chance alone sets classes apart
    "log classes left",  # the more there are, the smaller each is, and the cheaper to join
    "price",
    "price before",
    "price after",  # the mean over this merge and all later ones, which tells how much the image's textures differ
    "price that stands out",
    "border strip",
    # These cues say more, or less, about whether to stop than about which pair to join.
    "larger share",
    "contact",
    "touching",
    "distance from larger",
    "variance along gap",
    "texture distance by share",
    "colour overlap",
    # These say what kind of image it is.
    "usual touching",
    "usual larger variance",
    "usual texture distance",
    "usual colour distance",
    "usual colour overlap",
)
PER_CLASS_LEFT = (  # these fade as 1 / k
    "log cells",
    "smaller share",
    "contact",
    "distance from larger",
    "variance along gap",
    "texture distance",
    "colour distance",
)
# These tell a varied scene from one texture.
FOR_THE_LAST_MERGE = ("price", "price before", "smaller share", "colour distance", "usual colour distance")
TERMS = (
    *FOR_EVERY_MERGE,
    *(f"{name}, per class left" for name in PER_CLASS_LEFT),
    *(f"{name}, for the last merge" for name in FOR_THE_LAST_MERGE),
)


def count_scores(merges: Merges, weights: Float64) -> Float64:
    """Return the log-odds of each number of classes, from 1 up, against one class."""
    evidence, cues = merge_terms(merges) @ weights, _named_cues(merges)
    far = np.minimum(cues["distance from smaller"], cues["distance from larger"]) > FAR
    evidence = np.where(far & (cues["colour overlap"] < OWN_COLOUR), np.maximum(evidence, PLAIN), evidence)
    evidence = np.where(cues["border strip"], np.minimum(evidence, -PLAIN), evidence)
    evidence[MOST_CHOSEN - 1 :] = -np.inf
    return np.r_[0, evidence.cumsum()]


def merge_terms(merges: Merges) -> Float64:
    """Return the (merges, TERMS) terms of the evidence, the last merge first."""
    prices, cues = merges.prices, _named_cues(merges)
    if not len(prices):
        return np.empty((0, len(TERMS)))
    left = np.arange(1.0, len(prices) + 1)
    before = np.convolve(np.r_[prices[1:], [prices[-1]] * BEFORE], np.full(BEFORE, 1 / BEFORE), "valid")
    values = {
        **cues,
        **{f"usual {name}": cue[:USUAL].mean() for name, cue in cues.items()},
        "log cells": np.log(merges.area),
        "log classes left": np.log(left),
        "price": prices,
        "price before": before,
        "price after": prices.cumsum() / left,
        "price that stands out": np.maximum(prices - before - STANDS_OUT, 0),
    }
    parts = (FOR_EVERY_MERGE, np.ones_like(left)), (PER_CLASS_LEFT, 1 / left), (FOR_THE_LAST_MERGE, left == 1)
    return np.transpose([values[name] * factors for names, factors in parts for name in names])


def _named_cues(merges: Merges) -> dict[str, Array]:
    cues = dict(zip(CUES, merges.cues.T, strict=True))
    return cues | {
        "colour distance": cues["colour distance by share"] / cues["joint share"],
        "border strip": (cues["thinness"] > STRIP_THINNESS) & (cues["colour overlap"] > SHARED_COLOUR),
    }
