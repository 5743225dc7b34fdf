"""How many classes a lattice holds, judged from the cues of their merges."""

import numpy as np

from segtool.data.arrays import Float64
from segtool.modes.textures.merging import EXPONENTS, Merges

# The evidence that a merge joins two textures is a weighted sum of logs, fitted like the prices. Each cue enters as:
#   its own value;
#   its mean over the merges just before, which tells the noise of this image;
#   its mean over this merge and all later ones, which tells how much the image's textures differ;
#   its own value over the number of classes left, since the last merges decide whether there is only one.
WEIGHTS = {
    "smaller share": (3.24, -1.91, -0.18, -0.2),
    "larger share": (1.91, -0.84, 1.15, -2.22),
    "joint share": (3.35, -2.25, -2.77, -1.01),
    "colour distance": (1.25, 2.85, 0.23, -1.67),
    "texture distance": (0.55, 0.93, 0.34, 2.75),
    "distance": (-2.83, 0.57, 1.24, 0.51),
    "separation": (5.73, -3.05, -2.79, 0.59),
    "typical variance": (10.99, -7.03, -3.78, -0.86),
    "total variance": (-4.55, 1.46, -0.38, -0.42),
    "contact": (-3.66, 1.71, -0.38, -0.78),
    "touching": (1.93, -0.82, -0.8, 5.88),
}
CONSTANT = 17.97
LOG_CELLS = 0.42  # among few cells, chance alone sets classes apart
LOG_LEFT, INVERSE_LEFT = 2.73, 0.64  # the more classes are left, the smaller each is, and the cheaper to join
BEFORE = 10


def likely_counts(merges: Merges, most: int) -> list[int]:
    """Return the numbers of classes from 1 to at most `most`, the likeliest first.

    A number scores the evidence of all the merges that it leaves undone, so one dear merge among cheap ones is no stop.
    """
    if not len(merges.cues):
        return [1]
    return (np.argsort(-np.r_[0, np.cumsum(evidence(merges))][:most], kind="stable") + 1).tolist()


def evidence(merges: Merges) -> Float64:
    """Return the evidence against each merge, the last merge first."""
    left = np.arange(1.0, len(merges.cues) + 1)
    own, before, after, per_class = (merges.cues @ np.array([WEIGHTS[name] for name in EXPONENTS])).T
    return (
        CONSTANT
        + LOG_CELLS * np.log(merges.area)
        + LOG_LEFT * np.log(left)
        + own
        + np.convolve(np.r_[before[1:], [before[-1]] * BEFORE], np.full(BEFORE, 1 / BEFORE), "valid")
        + (after.cumsum() + per_class + INVERSE_LEFT) / left
    )
