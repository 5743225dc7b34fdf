"""Which label stands for which true class."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from segtool.scoring.contingency import Contingency

Matching = dict[int, int]  # from a truth's value to a label; a true class may have none


def best_matching(table: Contingency) -> Matching:
    """Return the one-to-one matching with the most right pixels."""
    # Among matchings with equally many right pixels the best IoU wins, so that the order of ids changes nothing.
    rows, cols = linear_sum_assignment(table.counts + table.ious / (min(table.counts.shape) + 1), maximize=True)
    return dict(zip(table.truth_values[rows].tolist(), table.label_values[cols].tolist(), strict=True))


def same_ids(table: Contingency) -> Matching:
    """Return the matching that takes the ids as they are."""
    return {value: value for value in np.intersect1d(table.truth_values, table.label_values).tolist()}
