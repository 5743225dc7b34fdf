"""The finest grain: classes that are flat tones, and are told apart pixel by pixel.

A blurred edge between a dark and a bright tone passes through those between them. So where the image is steep a
pixel's own colour counts for less, and it takes one of the tones that lie flat nearby.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32, Int64, UInt8
from segtool.frozen import frozen
from segtool.modes.guided.exemplars import Painted, held_out_groups
from segtool.modes.guided.measures import blurred, mixed

RADIUS = 5  # pixels: all that is measured of a pixel lies this near it
BLURS = (0.3, 0.8, 1.3)  # σ in pixels, of which the least is taken that parts the tones well
WIDER = 1.5  # σ; subtracting the image so blurred once more restores the tone of narrow parts
# The least distance between two classes' tones, in units of the scatter about them.
APART, WELL_APART, CLEAN = 6.5, 10.0, 20.0
NOISY = 1.2  # the scatter is noise if a blur parts the tones by this much more
MOST_TONES = 16
OWN_TONE = 12  # a stroke has a tone of its own if it is this many times its scatter from any other
LEAST_SCATTER = 1e-3  # of white
FLAT = 0.2  # a pixel is half flat where its colour changes by this share of the least gap per pixel
STEEP = 2.0  # how much of the squared slope is added to the variance
SUPPORT_SIGMA, SUPPORT_WEIGHT, LEAST_SUPPORT = 1.2, 0.6, 1e-3
FIRST_ACCURACY, LEAST_ACCURACY = 0.8, 0.88  # of the strokes by their own tones, and when they are left out
MOST_MISFIT = 3.0  # the scatter of the painted pixels about the tones, over that of the flat probes
REACH = RADIUS + 4


@frozen
class Tones:
    """The tones, and how pixels are compared with them."""

    blur: float
    whitening: Float32  # (colours, colours): after it, pixels scatter about their tone by 1 along each axis
    centres: Float32  # (tones, colours), whitened
    owners: UInt8  # (tones,): the class of each, from 0

    @property
    def gap(self) -> float:
        """The least distance between the tones of two classes."""
        return float(np.sqrt(_distances(self.centres, self.centres)[self.owners[:, None] != self.owners].min()))


def neighbourhoods(colour: Sequence[Float32], rows: Array, cols: Array) -> Float32:
    """Return (pixels, colours, window): the square about each of some pixels."""
    height, width = colour[0].shape
    offsets = np.arange(-RADIUS, RADIUS + 1)
    down, across = np.clip(rows[:, None] + offsets, 0, height - 1), np.clip(cols[:, None] + offsets, 0, width - 1)
    places = ((down * width)[:, :, None] + across[:, None]).reshape(len(rows), len(offsets) ** 2)
    return np.stack([plane.take(places) for plane in colour], axis=1)


def fit_tones(painted: Painted, around_painted: Float32, around_probes: Float32) -> tuple[Tones, Int64] | None:
    """Return the tones and the class of each exemplar when it is left out, or None if the classes are not flat tones.

    The strokes say where the tones lie, roughly. Probes from all over the images settle them, or refute them.
    """
    if painted.classes.max() >= MOST_TONES:
        return None
    owns = [around_painted @ _filters(blur)[0] for blur in BLURS]
    seeds = [_seeds(painted, own) for own in owns]
    rough = [owners[_distances(own, centres).argmin(1)] for own, (centres, owners) in zip(owns, seeds, strict=True)]
    if np.mean(rough == painted.classes, axis=1).max() < FIRST_ACCURACY:
        return None  # most images end here, quickly
    fits = [
        _settled(blur, *seed, np.moveaxis(around_probes @ _filters(blur).T, 2, 0))
        for blur, seed in zip(BLURS, seeds, strict=True)
    ]
    gaps = np.array([tones.gap for tones in fits])
    # Blurring removes noise, but not shading or texture, which would make the class more than a tone.
    if gaps.max() < (APART if gaps.max() >= NOISY * gaps[0] else CLEAN):
        return None
    best = np.minimum(gaps, WELL_APART).argmax()
    tones, own = fits[best], owns[best] @ fits[best].whitening
    guesses = _left_out(tones, painted, own)
    misfit = np.sqrt(_distances(own, tones.centres).min(1).mean() / own.shape[1])
    return (tones, guesses) if np.mean(guesses == painted.classes) >= LEAST_ACCURACY and misfit <= MOST_MISFIT else None


@cache
def _filters(blur: float) -> Float32:
    """Return (3, window): the weights that give a pixel's tone, and its slopes down and across."""
    impulse = np.zeros((4 * RADIUS + 1,) * 2, np.float32)
    impulse[2 * RADIUS, 2 * RADIUS] = 1
    return np.stack([part[RADIUS:-RADIUS, RADIUS:-RADIUS].ravel() for part in _tone_and_slopes(impulse, blur)])


def _tone_and_slopes(plane: Float32, blur: float) -> tuple[Array, Array, Array]:
    soft = blurred(plane, blur)
    tone = soft if blur == BLURS[0] else cv2.addWeighted(soft, 2, blurred(plane, np.hypot(blur, WIDER)), -1, 0)
    down, across = (
        cv2.Sobel(soft, -1, *order, scale=1 / 8, borderType=cv2.BORDER_REFLECT) for order in ((0, 1), (1, 0))
    )
    return tone, down, across


def _distances(points: Array, centres: Array) -> Array:
    return np.square(points[:, None] - centres).sum(2)


def _seeds(painted: Painted, colours: Float32) -> tuple[Array, UInt8]:
    """Give each class the tone of its most typical stroke, and of any stroke that is far from all tones so far."""
    starts = painted.starts
    sizes, owners = np.diff(starts), painted.classes[starts[:-1]]
    means = np.add.reduceat(colours, starts[:-1]) / sizes[:, None]
    apart = np.sqrt(_distances(means, means))
    scatter = np.sqrt(np.square(colours - means.repeat(sizes, 0)).mean()) + LEAST_SCATTER
    remoteness = (apart * (owners[:, None] == owners)) @ sizes
    chosen = [int(np.where(owners == owner, remoteness, np.inf).argmin()) for owner in range(owners.max() + 1)]
    while len(chosen) < MOST_TONES and (nearest := apart[chosen].min(0)).max() > OWN_TONE * scatter:
        chosen.append(int(nearest.argmax()))
    return means[chosen], owners[chosen].astype(np.uint8)


def _settled(blur: float, centres: Array, owners: UInt8, probes: Float32) -> Tones:
    """Move the tones to the flat probes that are nearest to them, and measure how those scatter."""
    colours, slopes = probes[0], np.square(probes[1:]).sum((0, 2))
    gap = _distances(centres, centres)[owners[:, None] != owners].min() + LEAST_SCATTER**2
    weights = _flatness(slopes, gap) ** 2
    for _ in range(2):
        nearest = _distances(colours, centres).argmin(1)
        members = (nearest == np.arange(len(centres))[:, None]) * weights
        centres = (members @ colours + centres) / (members.sum(1)[:, None] + 1)
    residuals = colours - centres[nearest]
    scatter = (residuals.T * weights) @ residuals / (weights.sum() + 1e-12)
    variances, axes = np.linalg.eigh(scatter)
    whitening = axes / np.sqrt(0.5 * (variances + variances.mean()) + LEAST_SCATTER**2)
    return Tones(blur, whitening.astype(np.float32, order="C"), (centres @ whitening).astype(np.float32), owners)


def _flatness(squared_slopes: Array, squared_gap: float) -> Array:
    return np.square(1 / (1 + squared_slopes * np.float32(1 / (FLAT**2 * squared_gap))))


def _left_out(tones: Tones, painted: Painted, colours: Float32) -> Int64:
    """Give each exemplar the class of the nearest tone that some other stroke of that class has too."""
    distances, starts = _distances(colours, tones.centres), held_out_groups(painted)
    own = np.where(painted.classes[:, None] == tones.owners, distances, np.inf).argmin(1)
    counts = np.add.reduceat(own[:, None] == np.arange(len(tones.owners)), starts[:-1], dtype=np.int64)
    known = (counts.sum(0) > counts).repeat(np.diff(starts), 0)
    return tones.owners[np.where(known, distances, np.inf).argmin(1)].astype(np.int64)


def label_tones(tones: Tones, colour: Sequence[Float32]) -> tuple[UInt8, Float32]:
    """Return each pixel's class, from 0, and the lead of that class over the next in log-likelihood."""
    slopes, planes = np.zeros_like(colour[0]), []
    for weights in tones.whitening.T:
        tone, down, across = _tone_and_slopes(mixed(colour, weights), tones.blur)
        slopes += down * down + across * across
        planes.append(tone)

    def distance(centre: Float32) -> Array:
        return reduce(np.add, (np.square(plane - value) for plane, value in zip(planes, centre, strict=True)))

    nearest, _ = _best((index, -distance(centre)) for index, centre in enumerate(tones.centres))
    flat = _flatness(slopes, tones.gap**2)
    least, trust = blurred(flat, SUPPORT_SIGMA) * np.float32(LEAST_SUPPORT), 0.5 / (1 + np.float32(STEEP) * slopes)

    def score(index: int) -> Array:
        support = np.log(blurred(flat * (nearest == index), SUPPORT_SIGMA) + least)
        return np.float32(SUPPORT_WEIGHT) * support - trust * distance(tones.centres[index])

    return _best(
        (owner, reduce(np.maximum, map(score, np.flatnonzero(tones.owners == owner).tolist())))
        for owner in range(tones.owners.max() + 1)
    )


def _best(scores: Iterator[tuple[int, Float32]]) -> tuple[UInt8, Float32]:
    """Return where each of some planes, numbered upward from 0, is highest, and by how much. One is held at a time."""
    _, top = next(scores)
    winners, second = np.zeros(top.shape, np.uint8), np.full_like(top, -np.inf)
    for index, plane in scores:
        np.maximum(winners, (plane > top) * np.uint8(index), out=winners)
        np.maximum(second, np.minimum(plane, top), out=second)
        np.maximum(top, plane, out=top)
    return winners, top - second
