"""A value that marks missing data although no tag says so, such as -9999."""

import numpy as np

from segtool.data.survey import Survey

PROBES = 2**14
LEAST_DISTINCT = 16  # values besides it; an image of a few flat tones has no fill
LEAST_GAP = 2  # between it and the data, in units of the data's range
TAIL = 0.005  # the share at either end of the data that is not counted in that range
LEAST_SHARE = 0.005  # of the pixels, for a positive value; fewer are a glint or hot pixels, which get a class
MOST_BETWEEN = 0.01  # values halfway to it, per value of its own; the blurred rim of a saturated object has more


def find_fill(survey: Survey) -> float | None:
    """Return the lowest or highest value, if it is repeated exactly and lies far outside all the rest.

    Zero is never taken for one, since it is also the value of pores and deep shadow.
    """
    if survey.values.itemsize == 1:
        return None
    known = survey.values if survey.valid is None else survey.values[survey.valid]
    probes = survey.values[survey.places(PROBES // known.shape[-1])].ravel()
    for extreme in (known.min(), known.max()):
        rest = np.sort(probes[probes != extreme]).astype(np.float64) / 2  # halved, so that no difference overflows
        count, half = len(probes) - len(rest), float(extreme) / 2
        if extreme == 0 or np.count_nonzero(np.diff(rest)) < LEAST_DISTINCT:
            continue
        low, high = rest[[int(TAIL * len(rest)), -1 - int(TAIL * len(rest))]]
        gap = max(low - half, half - high)
        between = np.count_nonzero(np.abs(rest - half) < gap * 3 / 4)
        common = extreme < 0 or count >= LEAST_SHARE * len(probes)
        if common and gap / LEAST_GAP > high - low > 0 and between <= MOST_BETWEEN * count:
            return float(extreme)
    return None
