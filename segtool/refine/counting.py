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
    "smaller share": (3.0, -1.4, 0.39, -0.91),
    "larger share": (1.83, -0.83, 1.25, -3.51),
    "joint share": (8.53, -7.35, -6.61, -1.5),
    "colour distance": (1.05, 2.58, -0.1, -0.52),
    "texture distance": (0.5, 0.24, 1.22, 2.1),
    "distance": (-2.64, 0.37, 0.88, 0.19),
    "separation": (5.17, -2.42, -2.85, 0.85),
    "typical variance": (12.36, -4.33, -1.45, -6.85),
    "total variance": (-5.22, -1.12, -0.17, -0.72),
    "contact": (-3.01, 2.43, -0.94, -1.13),
    "touching": (1.09, -0.51, -0.0, 4.84),
}
CONSTANT = 28.33
LOG_CELLS = 0.7  # among few cells, chance alone sets classes apart
LOG_LEFT, INVERSE_LEFT = 3.35, -0.57  # the more classes are left, the smaller each is, and the cheaper to join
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
