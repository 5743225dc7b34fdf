"""The true tones of the phases, and the blur and noise of the image, measured on the pixels themselves.

Blur pulls the tone of a thin phase toward its surroundings, so the sites show too little contrast. Here some patches
are labelled, and the tones and the blur are those with which the labels reproduce the patches best.
"""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.frozen import frozen
from segtool.modes.phases.mixtures import Mixture
from segtool.modes.phases.planes import blurred, gaps, noise_gain, whitening
from segtool.modes.phases.sites import Sites
from segtool.modes.phases.unmixing import likeliest, strengths_for, unmix_image

PATCHES, SIDE = 24, 32
RIM = 3  # pixels of a patch that are labelled but not measured, since what lies beyond them is unknown
ROUNDS = 3
FIRST_BLUR, LEAST_BLUR, MOST_BLUR = 0.9, 0.3, 2.5  # σ in pixels
BLUR_STEP, MOST_STEPS = 1 / 0.7, 1.5  # the blurs that are tried differ by this factor, and a round goes so many steps
GRAIN = 1.0  # σ in pixels: noise is measured after this smoothing, so that a coarse grain counts for more
MOST_CONTRAST = 30  # the noise is at least the least gap between two phases over this
GOLDEN_SECTION = (5**0.5 - 1) / 2


@frozen
class Imaging:
    """How an image shows its phases."""

    tones: Array  # (phases, planes)
    metric: Array  # (planes, planes): tones times this have a noise of 1 in all directions
    blur: float


def measure_imaging(tiles: Sequence[Float32], valids: Sequence[Bool | None], sites: Sites, mixture: Mixture) -> Imaging:
    """Refine a mixture of two or more phases on patches of the (planes, rows, cols) tiles."""
    patches, valid, measured = _patches(tiles, valids, _centres(sites, mixture))
    mask = None if valid.all() else valid
    tones, blur = mixture.tones.astype(np.float64), FIRST_BLUR
    metric = _with_floor(mixture.metric, np.sqrt(mixture.variance) / noise_gain(sites.window), tones)
    for _ in range(ROUNDS):
        even = tones @ metric
        shares = unmix_image(_mixed(metric, patches), mask, even, strengths_for(even, blur))
        members = ((likeliest(shares) == np.arange(len(tones))[:, None, None]) & valid).astype(np.float32)
        tones, blur = _best_tones_and_blur(patches, members, mask, measured, tones, blur)
        residuals = (patches - blurred(_mixed(tones, members), blur, mask)) * valid
        coarse = blurred(residuals, GRAIN, mask).reshape(len(patches), -1).take(measured, axis=1)
        scatter = coarse @ coarse.T / len(measured)
        metric = whitening(scatter)
        metric = _with_floor(metric, np.sqrt(np.diag(metric @ scatter @ metric).mean()) / noise_gain(GRAIN), tones)
    return Imaging(tones, metric, blur)


def _centres(sites: Sites, mixture: Mixture) -> Array:
    """Return the places of some sites, equally many for each phase that has any."""
    phases = mixture.memberships.argmax(axis=0)
    groups = [group for phase in range(len(mixture.tones)) if len(group := np.flatnonzero(phases == phase))]
    turns = [groups[turn % len(groups)] for turn in range(max(PATCHES, 2 * len(groups)))]
    return sites.places[[group[int(turn * GOLDEN_SECTION % 1 * len(group))] for turn, group in enumerate(turns)]]


def _patches(tiles: Sequence[Float32], valids: Sequence[Bool | None], centres: Array) -> tuple[Float32, Bool, Array]:
    """Lay a patch around each centre in a row. Return them, their mask, and the indices of the pixels to measure."""
    patches = np.zeros((len(tiles[0]), SIDE, len(centres), SIDE), np.float32)
    valid, measured = np.zeros((2, SIDE, len(centres), SIDE), bool)
    measured[RIM:-RIM, :, RIM:-RIM] = True
    for place, (tile, row, col) in enumerate(centres.tolist()):
        _, rows, cols = tiles[tile].shape
        (source_rows, to_rows), (source_cols, to_cols) = _span(row, rows), _span(col, cols)
        patches[:, to_rows, place, to_cols] = tiles[tile][:, source_rows, source_cols]
        mask = valids[tile]
        valid[to_rows, place, to_cols] = True if mask is None else mask[source_rows, source_cols]
    return patches.reshape(len(patches), SIDE, -1), valid.reshape(SIDE, -1), np.flatnonzero(valid & measured)


def _span(centre: int, length: int) -> tuple[slice, slice]:
    """Return what a patch covers along one axis of its tile, and where that lies in the patch."""
    first = centre - SIDE // 2
    start, stop = max(first, 0), min(first + SIDE, length)
    return slice(start, stop), slice(start - first, stop - first)


def _best_tones_and_blur(
    patches: Float32, members: Float32, valid: Bool | None, measured: Array, tones: Array, blur: float
) -> tuple[Array, float]:
    """Solve for the tones at three blurs, and go to the bottom of the parabola through their errors."""
    seen = patches.reshape(len(patches), -1).take(measured, axis=1).T
    errors, solutions = [], []
    for trial in (blur / BLUR_STEP, blur, blur * BLUR_STEP):
        shares = blurred(members, trial, valid).reshape(len(members), -1).take(measured, axis=1)
        # The old tone counts as one pixel, so that a phase without pixels keeps it.
        solutions.append(np.linalg.solve(shares @ shares.T + np.eye(len(tones)), shares @ seen + tones))
        errors.append(float(np.square(seen - shares.T @ solutions[-1].astype(np.float32)).sum()))
    fall, bend = errors[0] - errors[2], errors[0] - 2 * errors[1] + errors[2]
    steps = np.clip(fall / (2 * bend), -MOST_STEPS, MOST_STEPS) if bend > 0 else np.sign(fall)
    best = float(np.clip(blur * BLUR_STEP**steps, LEAST_BLUR, MOST_BLUR))
    return solutions[1] + np.log(best / blur) / np.log(BLUR_STEP) * (solutions[2] - solutions[0]) / 2, best


def _with_floor(metric: Array, noise: float, tones: Array) -> Array:
    """Divide a metric by the noise, or by as much as it takes to keep the contrast finite."""
    between = gaps(tones @ metric)
    return np.asarray(metric / max(noise, between.min() / MOST_CONTRAST, between.max() / MOST_CONTRAST**2, 1e-12))


def _mixed(weights: Array, planes: Float32) -> Float32:
    """Return the (new, rows, cols) sums of (old, rows, cols) planes under (old, new) weights."""
    return np.dot(weights.T.astype(np.float32), planes.reshape(len(planes), -1)).reshape(-1, *planes.shape[1:])
