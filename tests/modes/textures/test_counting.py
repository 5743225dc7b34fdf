import numpy as np
import pytest

from segtool.modes.textures import counting
from segtool.modes.textures.merging import EXPONENTS, Merges


def literal_evidence(merges, k):
    """The evidence against the merge that leaves k classes."""
    last = len(merges.cues)
    total = counting.CONSTANT + counting.LOG_CELLS * np.log(merges.area)
    total += counting.LOG_LEFT * np.log(k) + counting.INVERSE_LEFT / k
    for name, values in zip(EXPONENTS, merges.cues.T, strict=True):
        before = [values[min(left, last) - 1] for left in range(k + 1, k + 1 + counting.BEFORE)]
        terms = values[k - 1], np.mean(before), np.mean(values[:k]), values[k - 1] / k
        total += np.dot(counting.WEIGHTS[name], terms)
    return total


@pytest.mark.parametrize(("count", "most"), [(0, 32), (1, 32), (6, 32), (40, 32), (40, 5)])
def test_counts_are_ranked_by_the_evidence_of_the_merges_that_they_leave_undone(count, most):
    merges = Merges(None, np.random.default_rng(count).normal(0, 4, (count, len(EXPONENTS))), 3000.0)
    evidence = [literal_evidence(merges, k) for k in range(1, count + 1)]
    expected = sorted(range(1, min(count + 1, most) + 1), key=lambda k: -sum(evidence[: k - 1]))
    assert counting.likely_counts(merges, most) == expected
