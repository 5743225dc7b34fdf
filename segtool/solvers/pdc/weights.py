"""The M-step for the mixture weights p_α|ν: eq. 8 and 9.

Each class and channel is a problem of its own, called a lane. The loops over lanes are innermost, so that one vector
instruction advances many bisections.
"""

import numpy as np

from segtool.data.arrays import Float32, Float64, Int32
from segtool.numerics.compiler import callee, kernel

BISECTIONS = 10  # the first tries the boundary; the rest find the optimum to 1/512 of the interval
LEAST_PROBABILITY = np.float32(1e-7)  # guards a division against rounding; true probabilities are larger


def improve_weights(weights: Float32, counts: Float32, masses: Float64, updates: int) -> Float32:
    """Return (classes, channels, letters) weights after `updates` pair updates, none of which lowers the likelihood.

    `counts` is Σ_i q_iν r_ij as (classes, channels, bins), and `masses` is G_α(j) as (channels, letters, bins). The
    paper's eq. 8 also sums over ν, but a weight belongs to one class, so it is solved for each class.
    """
    classes, channels, letters = weights.shape
    lanes, bins = classes * channels, masses.shape[2]
    if counts.shape != (classes, channels, bins) or masses.shape != (channels, letters, bins):
        raise ValueError("weights, counts and masses must agree in their classes, channels, letters and bins")
    improved = weights.reshape(lanes, letters).T.copy()
    _update_pairs(
        improved,
        counts.reshape(lanes, bins).T.copy(),
        np.tile(masses.transpose(1, 2, 0).astype(np.float32, order="C"), classes),
        updates,
        np.empty((3, bins, lanes), np.float32),
        np.empty((3, lanes), np.float32),
        np.zeros((2, lanes), np.int32),
    )
    return improved.T.reshape(weights.shape)


@kernel("void(f4[:, ::1], f4[:, ::1], f4[:, :, ::1], i8, f4[:, :, ::1], f4[:, ::1], i4[:, ::1])")
def _update_pairs(
    weights: Float32, counts: Float32, masses: Float32, updates: int, per_bin: Float32, per_lane: Float32, pair: Int32
) -> None:
    letters, bins, lanes = masses.shape
    mixed, ratios, contrast = per_bin[0], per_bin[1], per_bin[2]
    gainer, giver, moved, room = pair[0], pair[1], per_lane[0], per_lane[1]
    for j in range(bins):
        for lane in range(lanes):
            mixed[j, lane] = 0
        for letter in range(letters):
            for lane in range(lanes):
                mixed[j, lane] += weights[letter, lane] * masses[letter, j, lane]
    for _ in range(updates):
        for j in range(bins):
            for lane in range(lanes):
                ratios[j, lane] = counts[j, lane] / max(mixed[j, lane], LEAST_PROBABILITY)
        _choose_pairs(weights, masses, ratios, gainer, giver, per_lane[0], per_lane[1], per_lane[2])
        for lane in range(lanes):
            room[lane] = weights[giver[lane], lane]
            for j in range(bins):
                contrast[j, lane] = masses[gainer[lane], j, lane] - masses[giver[lane], j, lane]
        _bisect(counts, mixed, contrast, room, moved, per_lane[2])
        for lane in range(lanes):
            weights[gainer[lane], lane] += moved[lane]
            weights[giver[lane], lane] -= moved[lane]  # eq. 9
        for j in range(bins):
            for lane in range(lanes):
                mixed[j, lane] += moved[lane] * contrast[j, lane]


@callee
def _choose_pairs(
    weights: Float32,
    masses: Float32,
    ratios: Float32,
    gainer: Int32,
    giver: Int32,
    most: Float32,
    least: Float32,
    slope: Float32,
) -> None:
    """Find the pair (α1, α2) along which the likelihood rises most steeply. α2 must have weight to give."""
    letters, bins, lanes = masses.shape
    for lane in range(lanes):
        most[lane], least[lane] = -np.inf, np.inf
    for letter in range(letters):
        for lane in range(lanes):
            slope[lane] = 0
        for j in range(bins):
            for lane in range(lanes):
                slope[lane] += ratios[j, lane] * masses[letter, j, lane]
        for lane in range(lanes):
            if slope[lane] > most[lane]:
                most[lane], gainer[lane] = slope[lane], letter
        for lane in range(lanes):
            if (slope[lane] < least[lane]) & (weights[letter, lane] > 0):
                least[lane], giver[lane] = slope[lane], letter


@callee
def _bisect(counts: Float32, mixed: Float32, contrast: Float32, room: Float32, moved: Float32, slope: Float32) -> None:
    """Find the weight to move, up to `room`, at which eq. 8 is 0. Approaching from below never overshoots."""
    bins, lanes = counts.shape
    for lane in range(lanes):
        moved[lane] = 0
    stride = np.float32(1)
    for _ in range(BISECTIONS):
        for lane in range(lanes):
            slope[lane] = 0
        for j in range(bins):
            for lane in range(lanes):
                trial = mixed[j, lane] + (moved[lane] + stride * room[lane]) * contrast[j, lane]
                slope[lane] += counts[j, lane] * contrast[j, lane] / max(trial, LEAST_PROBABILITY)
        for lane in range(lanes):
            if slope[lane] > 0:
                moved[lane] = min(moved[lane] + stride * room[lane], room[lane])
        stride *= np.float32(0.5)
