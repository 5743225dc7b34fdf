"""k-means in the place of the annealing solver, to show what the solver itself earns."""

from contextlib import AbstractContextManager
from unittest.mock import patch

import cv2
import numpy as np

from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution, Trace

REGION_COPIES = 20  # OpenCV knows no weights, so where sites are few, a site of mean weight is entered this often
FEW_SITES = 200


def kmeans_as_solver() -> AbstractContextManager:
    """Within this context, `segment_pdc` clusters its sites by k-means."""
    return patch("segtool.solvers.solving.anneal", _cluster)


def _cluster(sites: SiteHistograms, count: int, *_: object) -> Solution:
    roots = np.sqrt(sites.frequencies * sites.channel_weights[:, None]).reshape(len(sites), -1)
    copies = np.ceil(sites.weights * REGION_COPIES).astype(int) if len(sites) < FEW_SITES else 1
    cv2.setRNGSeed(0)
    criteria = cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 30, 1e-3
    means = cv2.kmeans(roots.repeat(copies, 0), min(count, len(sites)), None, criteria, 3, cv2.KMEANS_PP_CENTERS)[2]
    used, labels = np.unique(((means**2).sum(1) - 2 * roots @ means.T).argmin(1), return_inverse=True)
    table = np.log(means[used] ** 2 + 1e-4).reshape(-1, *sites.frequencies.shape[1:])
    no_trace = Trace(np.empty(0), np.empty(0), np.empty(0, np.int32))
    return Solution(labels.astype(np.int32), table, np.zeros(len(used), np.float32), no_trace)
