"""How many phases a sample holds, judged from its mixtures."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from segtool.data.arrays import Float64
from segtool.modes.phases.calibration import calibration
from segtool.modes.phases.mixtures import PLAINLY_APART, Mixture
from segtool.modes.phases.planes import gaps

CUES = ("constant", "phases", "gain", "gain of the smallest phase", "fall of the scatter", "evenness", "weakest phase")
SLIGHT_GAIN, SLIGHT_RATIO = 0.03, 1e-3  # added before a log is taken
# Land cover or tissue has no true number of tones, and the cues would leave it one or two classes. So while classes are
# not apart and scatter several times as much as the noise, a further one gets up to these log-odds, up to four.
VARIED_EXCESSES, VARIED_ODDS, VARIED_CLASSES = (3.0, 6.0), 4.2, 4


def count_scores(mixtures: Sequence[Mixture], noise: float) -> Float64:
    """Return the log-odds of each number of phases against one: the summed evidence for each further phase."""
    scores = summed_cues(mixtures) @ np.array([calibration()["counting"][name] for name in CUES])
    for count, mixture in enumerate(mixtures[: VARIED_CLASSES - 1], 1):
        if mixture.separation < PLAINLY_APART:
            excess = mixture.variance * mixture.tones.shape[1] / noise
            scores[count:] += np.interp(excess, VARIED_EXCESSES, (0, VARIED_ODDS))
    return scores


def summed_cues(mixtures: Sequence[Mixture]) -> Float64:
    """Return, as (mixtures, cues), the sums of the logs of the cues up to each mixture."""
    cues = [np.ones(len(CUES)), *(_cues(fewer, more) for fewer, more in pairwise(mixtures))]
    return np.log(cues).cumsum(axis=0)


def _cues(fewer: Mixture, more: Mixture) -> Float64:
    """Return the signs that a mixture's extra phase is real, in the order of CUES."""
    gain, squared_gaps = max(more.likelihood - fewer.likelihood, 0), gaps(more.tones @ more.metric) ** 2
    return np.array(
        [
            np.e,
            len(more.tones),
            gain + SLIGHT_GAIN,
            gain / (more.areas.min() + SLIGHT_RATIO**2) + SLIGHT_GAIN,
            fewer.variance / more.variance,
            squared_gaps.min() / (squared_gaps.max() or 1) + SLIGHT_RATIO,
            (squared_gaps * more.masses).min() / more.variance + SLIGHT_RATIO,
        ]
    )
