"""How many classes the regions of a photograph call for."""

import numpy as np

from segtool.data.sites import SiteHistograms

LEAST_GAIN = 0.003  # of the mean squared Hellinger distance between a site and its exemplar
AREA = 1.0
MOST_EXEMPLARS = 256  # only the largest sites are tried


def likely_counts(sites: SiteHistograms, most: int) -> list[int]:
    """Return the numbers of classes from 1 to at most `most`, the likeliest first.

    Sites become exemplars one by one, each time that which brings all sites nearest to an exemplar. A number of classes
    costs the distance that is then left, and LEAST_GAIN for each class.
    """
    weights = sites.channel_weights / sites.channel_weights.sum()
    roots = np.sqrt(sites.frequencies * weights[:, None]).reshape(len(sites), -1)
    distances = 1 - roots[np.argsort(-sites.weights, kind="stable")[:MOST_EXEMPLARS]] @ roots.T
    shares, nearest, costs = sites.weights**AREA / (sites.weights**AREA).sum(), np.ones(len(sites), np.float32), []
    for k in range(1, min(most, len(distances)) + 1):
        options = np.minimum(distances, nearest)
        nearest = options[(options @ shares).argmin()]
        costs.append(nearest @ shares + LEAST_GAIN * k)
    return [int(index) + 1 for index in np.argsort(costs, kind="stable")]
