"""Which levels of a tree are natural: those that are cheapest for some weight λ of the complexity cost λ N log k."""

import math

import numpy as np

from segtool.data.arrays import Float64
from segtool.data.hierarchy import StableLevel

ROUNDING = 1e-9  # a range of λ that is narrower than this share is a level on a straight stretch of the hull


def stable_levels(costs: Float64, chosen: int | None = None) -> tuple[StableLevel, ...]:
    """Return each level that wins for a range of λ, the most stable first. `costs[k - 1]` is level k's.

    These are the corners of the lower convex hull of cost against log k, and the slopes on either side of a corner are
    its exact range. The ranges of k = 1 and of the cheapest level are open, so those two have no stability.
    They come last, unless one is the k that `auto` has `chosen`.
    """
    logs = np.log(np.arange(1, len(costs) + 1))
    levels, k, high = [], 1, math.inf
    while high > 0:  # lower λ, until the next level takes over
        takeovers = (costs[k - 1] - costs[k:]) / (logs[k:] - logs[k - 1])
        low = float(takeovers.max(initial=0))
        if low < high * (1 - ROUNDING):
            levels.append(StableLevel(k, low, high, math.log(high / low) if low > 0 and k > 1 else None))
        k, high = k + 1 + int(takeovers.argmax()) if low > 0 else k, low
    return tuple(sorted(levels, key=lambda level: -(level.stability or (math.inf if level.k == chosen else 0))))
