"""How many classes a lattice holds, judged from the cues of their merges."""

import numpy as np

from segtool.data.arrays import Float64
from segtool.refine.merging import EXPONENTS, Merges

# The evidence that a merge joins two textures is a weighted sum of logs, fitted like the prices. Each cue enters as:
#   its own value;
#   its mean over the merges just before, which tells the noise of this image;
#   its mean over this merge and all later ones, which tells how much the image's textures differ;
#   its own value over the number of classes left, since the last merges decide whether there is only one.
WEIGHTS = {
    "smaller share": (2.95, -1.63, 0.24, 0.51),
    "larger share": (1.83, -0.84, 1.24, -2.12),
    "joint share": (8.6, -7.31, -6.37, -0.96),
    "colour distance": (1.0, 1.34, -0.1, -0.39),
    "texture distance": (0.45, 0.51, 1.09, 2.73),
    "distance": (-2.91, 0.43, 1.1, 0.51),
    "separation": (5.29, -2.89, -2.89, 1.21),
    "typical variance": (13.1, -4.18, -0.29, -10.3),
    "total variance": (-5.07, -1.34, -0.15, -0.98),
    "contact": (-3.11, 2.41, -1.83, -0.37),
    "touching": (1.22, -1.26, 0.22, 4.1),
}
CONSTANT = 29.45
LOG_CELLS = 1.07  # among few cells, chance alone sets classes apart
LOG_LEFT, INVERSE_LEFT = 2.66, -0.2  # the more classes are left, the smaller each is, and the cheaper to join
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
