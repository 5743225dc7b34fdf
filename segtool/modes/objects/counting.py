"""How many classes the regions of a photograph call for."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from segtool.data.arrays import Float64
from segtool.data.sites import SiteHistograms

CALIBRATION = Path(__file__).with_name("calibration.json")
LEAST_PRICE = 3e-4  # of a class, lest regions that hardly differ become classes
MOST_EXEMPLARS = 256  # only the largest sites are tried


def distances_left(sites: SiteHistograms, most: int) -> Float64:
    """Return the mean squared Hellinger distance from a site to its nearest exemplar, for 1 to `most` exemplars.

    Sites become exemplars one by one: the largest, and then each time that which brings all sites nearest to an
    exemplar. (The most central site would be a bad first, as it is often a mixed sliver.)
    """
    weights = sites.channel_weights / sites.channel_weights.sum()
    roots = np.sqrt(sites.frequencies * weights[:, None]).reshape(len(sites), -1)
    distances = 1 - roots[np.argsort(-sites.weights, kind="stable")[:MOST_EXEMPLARS]] @ roots.T
    shares, nearest = sites.weights / sites.weights.sum(), distances[0]
    left = [nearest @ shares]
    for _ in range(1, min(most, len(distances))):
        options = np.minimum(distances, nearest)
        nearest = options[(options @ shares).argmin()]
        left.append(nearest @ shares)
    return np.array(left, np.float64)


def count_scores(left: Float64, class_price: float) -> Float64:
    """Score each k by the distance that it leaves. A class costs 1, or this share of the distance left at k = 1."""
    return -left / max(class_price * left[0], LEAST_PRICE) - np.arange(len(left))


@cache
def fitted_class_price() -> float:
    """Return the price that `calibration/objects.py` found."""
    return json.loads(CALIBRATION.read_bytes())["class_price"]
