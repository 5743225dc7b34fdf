"""The true tones of the phases, and the blur and noise of the image, measured on the pixels themselves.

Blur pulls the tone of a thin phase toward its surroundings, so the sites show too little contrast. Here some patches
are labelled, and the tones and the blur are those with which the labels reproduce the patches best.
"""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.survey import GOLDEN_SECTION
from segtool.frozen import frozen
from segtool.modes.phases.mixtures import PLAINLY_APART, Mixture
from segtool.modes.phases.planes import blurred, gaps, noise_gain, squared_distances, whitening
from segtool.modes.phases.sites import Sites, quantile
from segtool.modes.phases.unmixing import likeliest, strengths_for, unmix_image

SIDE = 32  # of a patch
LEAST_PATCHES, MOST_PATCHES, AREA_PER_PATCH = 24, 160, 10_000
RIM = 3  # pixels of a patch that are labelled but not measured, since what lies beyond them is unknown
ROUNDS = 3
CREDIT_GAIN = 0.7  # of the step that would put the borders halfway at once; at three times this it overshoots
MOST_CREDIT = 1.5  # in units of the noise's variance
WHITENESSES = (0.6, 0.85)  # of the misfit, between which credit rises from none to that; 1 is white noise
PIXEL_ROUNDS, PIXEL_STEP = 6, 5  # of k-means, which looks at one pixel in so many
MUCH_BETTER = 0.85  # a sharp start fits the noise too, so it must bring the misfit down to this share
TINY = np.float32(1e-20)
OUTLYING = 3  # a pixel with this many times the median squared misfit counts half, so that odd ones drag no tone
FIRST_BLUR, LEAST_BLUR, MOST_BLUR = 0.9, 0.3, 2.5  # σ in pixels
BLUR_STEP, MOST_STEPS = 1 / 0.7, 1.5  # the blurs that are tried differ by this factor, and a round goes so many steps
GRAIN = 1.0  # σ in pixels: noise is measured after this smoothing, so that a coarse grain counts for more
MOST_CONTRAST = 30  # the noise is at least the least gap between two phases over this


@frozen
class Imaging:
    """How an image shows its phases."""

    tones: Array  # (phases, planes)
    metric: Array  # (planes, planes): tones times this have a noise of 1 in all directions
    credits: Array  # (phases,), as in `unmix`
    blur: float = FIRST_BLUR
    misfit: float = 0.0  # the variance that the labels of the patches leave unexplained, after smoothing


@frozen
class Patches:
    """Square parts of a sample, side by side."""

    planes: Float32  # (planes, rows, cols)
    valid: Bool | None
    measured: Array  # the flat indices of the valid pixels that are not on a rim

    def at(self, planes: Float32) -> Float32:
        """Return the (planes, measured) pixels of some planes of this size."""
        return planes.reshape(len(planes), -1).take(self.measured, axis=1)

    def seen(self, planes: Float32, blur: float) -> Float32:
        """The same, after a blur. The planes must be 0 where the patches are not valid."""
        return self.at(blurred(planes, blur, self.valid))

    def residuals(self, members: Float32, tones: Array, blur: float) -> Float32:
        """Return what some (phases, rows, cols) labels leave unexplained."""
        residuals = self.planes - blurred(_mixed(tones, members), blur, self.valid)
        return residuals if self.valid is None else residuals * self.valid


def measure_imaging(patches: Patches, sites: Sites, mixture: Mixture) -> Imaging:
    """Refine a mixture of two or more phases."""
    tones = mixture.tones.astype(np.float64)
    metric = _with_floor(mixture.metric, np.sqrt(mixture.variance) / noise_gain(sites.window), tones)
    soft = _settled(Imaging(tones, metric, np.zeros(len(tones))), patches, ROUNDS)
    if mixture.separation >= PLAINLY_APART:
        return soft
    # Lines of a pixel or two look faint to the sites, and may have been smoothed away for good in the first round.
    sharp = _improved(_as_pixels_show(patches, tones), patches)
    if sharp.misfit < soft.misfit:
        sharp = _settled(sharp, patches, ROUNDS - 1)
    return sharp if sharp.misfit < MUCH_BETTER * soft.misfit else soft


def _as_pixels_show(patches: Patches, tones: Array) -> Imaging:
    """Move some tones by k-means on single pixels, and assume no blur."""
    pixels, tones = patches.at(patches.planes)[:, ::PIXEL_STEP].T, tones.astype(np.float32)
    for _ in range(PIXEL_ROUNDS):
        distances = squared_distances(tones, pixels)
        least = distances.min(axis=0)
        members = (distances == least).astype(np.float32)
        tones = (members @ pixels + tones) / (members.sum(axis=1, keepdims=True) + 1)
    metric = _with_floor(np.eye(tones.shape[1]), np.sqrt(least.mean() / tones.shape[1]), tones)
    return Imaging(tones.astype(np.float64), metric, np.zeros(len(tones)), LEAST_BLUR)


def _settled(imaging: Imaging, patches: Patches, rounds: int) -> Imaging:
    for _ in range(rounds):
        imaging = _improved(imaging, patches)
    return imaging


def _improved(old: Imaging, patches: Patches) -> Imaging:
    """Label the patches, and measure everything anew."""
    even = old.tones @ old.metric
    strengths = strengths_for(even, old.blur)
    shares = unmix_image(_mixed(old.metric, patches.planes), patches.valid, even, old.credits, strengths)
    masks = likeliest(shares) == np.arange(len(even), dtype=np.uint8)[:, None, None]
    masks = masks if patches.valid is None else masks & patches.valid
    members = masks.astype(np.float32)
    tones, blur = _best_tones_and_blur(patches, members, old.tones, old.blur)
    sharp = patches.residuals(members, tones, blur)
    residuals = patches.seen(sharp, GRAIN)
    scatter = residuals @ residuals.T / residuals.shape[1]
    metric = whitening(scatter)
    metric = _with_floor(metric, np.sqrt(np.diag(metric @ scatter @ metric).mean()) / noise_gain(GRAIN), tones)
    # Only noise makes the prior eat into a phase. Where the misfit is coarser than noise, the borders prove nothing.
    whiteness = np.square(patches.at(sharp)).sum() * noise_gain(GRAIN) ** 2 / (np.square(residuals).sum() + TINY)
    limit = np.interp(whiteness, WHITENESSES, (0, MOST_CREDIT))
    pulls = _border_pulls(patches.seen(members, np.hypot(blur, GRAIN)), residuals, tones @ metric @ metric)
    credits = np.clip(old.credits + CREDIT_GAIN * strengths.step * pulls, -limit, limit)
    return Imaging(tones, metric, credits, blur, float(np.trace(scatter)))


def _border_pulls(around: Float32, residuals: Float32, directions: Array) -> Float32:
    """Return how far the residuals along each phase's borders lean toward its tone: 0 if those lie halfway.

    `around` is the share of each phase near each pixel.
    """
    leanings = np.dot(directions.astype(np.float32), residuals)
    leanings -= (around * leanings).sum(axis=0)
    return np.asarray(np.vecdot(around, leanings) / (np.vecdot(around, 1 - around) + 1))


def _centres(sites: Sites, mixture: Mixture, wanted: int) -> Array:
    """Return the places of some sites, equally many for each phase that has any."""
    phases = mixture.memberships.argmax(axis=0)
    groups = [group for phase in range(len(mixture.tones)) if len(group := np.flatnonzero(phases == phase))]
    count = max(LEAST_PATCHES, 2 * len(groups), min(wanted, MOST_PATCHES))
    turns = [groups[turn % len(groups)] for turn in range(count)]
    return sites.places[[group[int(turn * GOLDEN_SECTION % 1 * len(group))] for turn, group in enumerate(turns)]]


def draw_patches(tiles: Sequence[Float32], valids: Sequence[Bool | None], sites: Sites, mixture: Mixture) -> Patches:
    """Take patches of (planes, rows, cols) tiles around sites of every phase."""
    # A model of several tiles labels many more pixels than it sees, so it can afford the most patches.
    centres = _centres(sites, mixture, MOST_PATCHES if len(tiles) > 1 else tiles[0][0].size // AREA_PER_PATCH)
    patches = np.zeros((len(tiles[0]), SIDE, len(centres), SIDE), np.float32)
    valid, measured = np.zeros((2, SIDE, len(centres), SIDE), bool)
    measured[RIM:-RIM, :, RIM:-RIM] = True
    for place, (tile, row, col) in enumerate(centres.tolist()):
        _, rows, cols = tiles[tile].shape
        top, left = (max(0, min(centre - SIDE // 2, length - SIDE)) for centre, length in ((row, rows), (col, cols)))
        source, mask = np.s_[..., top : top + SIDE, left : left + SIDE], valids[tile]
        patches[:, :rows, place, :cols] = tiles[tile][source]
        valid[:rows, place, :cols] = True if mask is None else mask[source]
        measured[row - top, place, col - left] = True
    mask = None if valid.all() else valid.reshape(SIDE, -1)
    return Patches(patches.reshape(len(patches), SIDE, -1), mask, np.flatnonzero(valid & measured))


def _best_tones_and_blur(patches: Patches, members: Float32, tones: Array, blur: float) -> tuple[Array, float]:
    """Solve for the tones at three blurs, and go to the bottom of the parabola through their errors."""
    misfits = np.square(patches.seen(patches.residuals(members, tones, blur), GRAIN)).sum(axis=0)
    trust = 1 / np.sqrt(1 + misfits / (OUTLYING * quantile(misfits, 0.5) + TINY))
    seen = patches.at(patches.planes) * trust
    errors, solutions = [], []
    for trial in (blur / BLUR_STEP, blur, blur * BLUR_STEP):
        shares = patches.seen(members, trial) * trust
        # The old tone counts as one pixel, so that a phase without pixels keeps it.
        solutions.append(np.linalg.solve(shares @ shares.T + np.eye(len(tones)), shares @ seen.T + tones))
        errors.append(float(np.square(seen - np.dot(solutions[-1].T.astype(np.float32), shares)).sum()))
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
