"""How many phases a sample holds, judged from its mixtures."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from segtool.data.arrays import Float64
from segtool.modes.phases.calibration import calibration
from segtool.modes.phases.mixtures import Mixture

CUES = ("constant", "gain in likelihood", "separation", "scatter left over the grain")
LEAST_GAIN = 1e-3


def count_scores(mixtures: Sequence[Mixture], grain: float) -> Float64:
    """Return the log-odds of each number of phases against one: the summed evidence for each further phase."""
    weights = [calibration()["counting"][name] for name in CUES]
    return np.r_[0, np.cumsum(cues(mixtures, grain) @ weights)]


def cues(mixtures: Sequence[Mixture], grain: float) -> Float64:
    """Return the (mixtures - 1, cues) signs that a mixture's extra phase is real."""
    rows = [
        (np.e, max(more.likelihood - fewer.likelihood, 0) + LEAST_GAIN, 1 + more.separation**2, fewer.variance / grain)
        for fewer, more in pairwise(mixtures)
    ]
    return np.log(np.reshape(rows, (-1, len(CUES))))
