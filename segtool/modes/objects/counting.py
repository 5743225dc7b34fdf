"""How many classes the regions of a photograph call for."""

import numpy as np

from segtool.data.sites import SiteHistograms

GAIN = 0.015  # the share of the distance at k = 1 that a further class must remove
LEAST_GAIN = 3e-4  # whatever that distance, lest regions that hardly differ become classes
MOST_EXEMPLARS = 256  # only the largest sites are tried


def likely_counts(sites: SiteHistograms, most: int) -> list[int]:
    """Return the numbers of classes from 1 to at most `most`, the likeliest first.

    Sites become exemplars one by one: the largest, and then each time that which brings all sites nearest to an
    exemplar. (The most central site would be a bad first, as it is often a mixed sliver.) A number of classes costs the
    mean squared Hellinger distance that is then left, and a fixed price for each class.
    """
    weights = sites.channel_weights / sites.channel_weights.sum()
    roots = np.sqrt(sites.frequencies * weights[:, None]).reshape(len(sites), -1)
    distances = 1 - roots[np.argsort(-sites.weights, kind="stable")[:MOST_EXEMPLARS]] @ roots.T
    shares, nearest = sites.weights / sites.weights.sum(), distances[0]
    left = [nearest @ shares]
    for _ in range(1, min(most, len(distances), round(1 / GAIN))):
        options = np.minimum(distances, nearest)
        nearest = options[(options @ shares).argmin()]
        left.append(nearest @ shares)
    costs = left + max(GAIN * left[0], LEAST_GAIN) * np.arange(len(left))
    return (np.argsort(costs, kind="stable") + 1).tolist()
