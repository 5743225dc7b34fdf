"""How sure the label of each pixel is."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.numerics.smoothing import gaussian_taps, smooth

CONFIDENCE_CELL = 8  # pixels
LOOK, SURROUNDINGS = 0.5, 2.0  # σ in cells, of the window in which a cell's look is judged and of those that support it
CLEAR_LEAD = 4  # in log-likelihood: a cell gives full support if its class leads every other by this much


def support(labels: UInt8, scores: Float32) -> UInt8:
    """Return, from 1 to 255, the share of the cells around each pixel that have its label and clearly look like it.

    So it is low along borders, and wherever two classes are not really apart.
    `scores` are (classes, rows, cols), for cells of CONFIDENCE_CELL pixels. Pixels of label 0 get 0.
    """
    own, taps = labels[::CONFIDENCE_CELL, ::CONFIDENCE_CELL], gaussian_taps(SURROUNDINGS)
    members = own == np.arange(1, len(scores) + 1)[:, None, None]
    looks = smooth(scores, gaussian_taps(LOOK))
    leads = (looks * members).sum(0) - np.where(members, -np.inf, looks).max(0)
    backing = np.clip(leads / CLEAR_LEAD, 0, 1)
    shares = (smooth(members * backing, taps) * members).sum(0) / (smooth(members.any(0), taps) + 1e-9)
    enlarged = cv2.convertScaleAbs(cv2.resize(1 + 254 * shares, None, fx=CONFIDENCE_CELL, fy=CONFIDENCE_CELL))
    return np.asarray(enlarged[: labels.shape[0], : labels.shape[1]], np.uint8) * (labels > 0)
