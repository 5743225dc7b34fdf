"""The gain and offset under which an image looks most like those of a fit, drawn toward none.

An image's mean and spread change with what is in it, so they alone would stretch an image that lacks some classes.
Here each block is compared with the nearest known one instead, and a class that is absent costs nothing. The mean of
log(1 + squared distance) is called the misfit.
"""

import math
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.data.light import Exposure, KnownLooks
from segtool.features.looks import CONTRASTS, FLAT, PIXEL_STEPS, coordinates, exposed, fit_metric
from segtool.frozen import frozen

# `benchmarks.light` and `benchmarks.shared_model` measure these limits. An image that fits has a misfit of 0.15 to 0.6.
ROUNDS = 6
# Differences of exposure, in an image's spreads: one that ends a search, that needs none, and that needs no second.
SETTLED, NEGLIGIBLE, ONE_BASIN = 0.005, 0.04, 0.15
SAME = 0.02  # the misfit of the very same picture is below this
CLOSE, FAR = 0.3, 1.0  # misfits: of an image of the same material, and the most that a change of exposure may leave
CHANCE = 0.45  # a search lowers a misfit m by up to this share of m², where the exposure is right already
PULL = 0.03  # toward no change: the misfit that is added for a gain of e, or an offset of the whole range
SQUEEZE = 0.9  # a lower gain packs tones and colours closer, which lowers any misfit by about this share per factor e
FREE_LOG_GAIN, MOST_LOG_GAIN = 0.2, 1.4  # that is charged between these; beyond, the image is in other units
SAME_MIX = 2  # an image has all known looks if their misfit to it is at most this many times its misfit to them
LEAST_SPREAD, NOISE_SPREAD = 0.02, 1.1  # an image is flat below this share of the range, or this many pixel steps
LEAST_SHARE_OF_SPREAD = 0.25  # or if it would have less than this share of the known spread
REACH = 1.2  # a block is unfamiliar beyond this distance


@frozen
class Appearance:
    """What is compared of an image, in shares of the ranges."""

    looks: Float32  # (blocks, columns)
    mean: float  # of the mean of its bands
    spread: float  # the standard deviation of that

    @property
    def is_flat(self) -> bool:
        """Whether it is one tone with some noise, which could be any class at some exposure."""
        return self.spread < NOISE_SPREAD * float(self.looks[:, PIXEL_STEPS].mean(0).min())

    def at(self, exposure: Exposure) -> "Appearance":
        """Return the same after a change of exposure."""
        gain = exposure.gain
        return Appearance(exposed(self.looks, exposure), self.mean * gain + exposure.offset, self.spread * gain)


def learn_looks(
    images: Sequence[Appearance | None], ranges: Float32, *, match: bool
) -> tuple[KnownLooks | None, list[Exposure]]:
    """Pool the images that have an appearance, and return the exposure at which each was taken.

    With `match`, the image of the most usual tone comes first, and each other is matched to those before it.
    """
    exposures = [Exposure()] * len(images)
    seen = {index: image for index, image in enumerate(images) if image is not None}
    if not seen:
        return None, exposures
    metric = fit_metric(np.concatenate([image.looks for image in seen.values()]))
    usual = median_low(image.mean for image in seen.values())
    first, *others = sorted(seen, key=lambda index: abs(seen[index].mean - usual))
    pooled = [seen[first]]
    for index in others:
        if match:
            exposures[index] = find_exposure(seen[index], _known(pooled, ranges, metric))
        pooled.append(seen[index].at(exposures[index]))
    return _known(pooled, ranges, metric), exposures


def _known(images: Sequence[Appearance], ranges: Float32, metric: Float32) -> KnownLooks:
    mean, spread = np.mean([(image.mean, image.spread) for image in images], axis=0).tolist()
    return KnownLooks(ranges, np.concatenate([image.looks for image in images]), metric, mean, spread)


def find_exposure(image: Appearance, known: KnownLooks) -> Exposure:
    """Return the change that makes an image look like the known ones, if one clearly does."""
    targets = _places(known.looks, known)

    def places(exposure: Exposure) -> Float32:
        return _places(exposed(image.looks, exposure), known)

    def is_plausible(exposure: Exposure) -> bool:
        return image.spread * exposure.gain > max(LEAST_SPREAD, LEAST_SHARE_OF_SPREAD * known.spread)

    best, least = Exposure(), _misfit(places(Exposure()), targets)
    if least < SAME or image.is_flat or not image.spread:
        return best
    # With the same mix of classes as the fit, the mean and spread of all pixels say more than a few blocks can.
    gain = known.spread / image.spread or 1.0
    alike = Exposure(gain, known.mean - gain * image.mean)
    if least < CLOSE and _apart(image, alike, best) < NEGLIGIBLE:
        return best
    misfit = _misfit(places(alike), targets)
    few = targets[np.linspace(0, len(targets) - 1, len(image.looks)).astype(np.intp)]
    covers = _misfit(few, places(alike))
    better = misfit < least and covers < _misfit(few, places(best)) - SAME
    if better and covers < SAME_MIX * _misfit(places(alike), few) + SAME and is_plausible(alike) and misfit < CLOSE:
        best, least = alike, misfit
    starts = [Exposure(), alike, _matching_blocks(image.looks, known.looks)]
    for place, start in enumerate(starts):
        if any(_apart(image, start, earlier) < ONE_BASIN for earlier in starts[:place]):
            continue
        exposure = _approach(image, start, known, targets)
        misfit = _misfit(places(exposure), targets)
        charged = _charged(misfit, exposure)
        if charged < min(least, FAR) and is_plausible(exposure):
            best, least = exposure, charged
    return best


def unfamiliar_share(image: Appearance, known: KnownLooks) -> float:
    """Return the share of an image's blocks that are far from every known one."""
    squares = _nearest(_places(image.looks, known), _places(known.looks, known))[1]
    return float(np.mean(squares > REACH**2))


def _apart(image: Appearance, one: Exposure, other: Exposure) -> float:
    """Return how much an image's pixels differ between two exposures, as a share of their spread."""
    gain = one.gain - other.gain
    return math.hypot((gain * image.mean + one.offset - other.offset) / image.spread, gain) / other.gain


def _charged(misfit: float, exposure: Exposure) -> float:
    """Return a misfit with the price of the change that gave it, which draws an exposure toward none."""
    if misfit < SAME:
        return misfit
    log_gain = min(abs(math.log(exposure.gain)), MOST_LOG_GAIN)
    squeezed = 1 + SQUEEZE * max(log_gain - FREE_LOG_GAIN, 0) if exposure.gain < 1 else 1
    return misfit * squeezed + CHANCE * misfit**2 + PULL * (log_gain + min(abs(exposure.offset), 1)) + SAME


def _places(looks: Float32, known: KnownLooks) -> Float32:
    return coordinates(looks) @ known.metric


def _matching_blocks(looks: Float32, known: Float32) -> Exposure:
    """Return the exposure that gives an image's blocks the known mean tone and mean log contrast."""
    own, wanted = (coordinates(each)[:, CONTRASTS].mean() for each in (looks, known))
    gain = float(np.exp(wanted - own))
    return Exposure(gain, float(known[:, 0].mean() - gain * looks[:, 0].mean()))


def _approach(image: Appearance, exposure: Exposure, known: KnownLooks, targets: Float32) -> Exposure:
    """Pair each block with the nearest known one, take a Gauss-Newton step with Cauchy weights, and repeat."""
    for _ in range(ROUNDS):
        changed = exposed(image.looks, exposure)
        places = _places(changed, known)
        partners, squares = _nearest(places, targets)
        tone = float(changed[:, 0].mean())
        slopes = changed.copy()  # of the coordinates, by the log of a gain that keeps the mean tone
        slopes[:, 0] -= tone
        slopes[:, CONTRASTS] /= changed[:, CONTRASTS] + FLAT
        roots = 1 / np.sqrt(1 + squares[:, None])
        design = np.stack([(slopes @ known.metric * roots).ravel(), (known.metric[0] * roots).ravel()], axis=1)
        log_gain, shift = np.linalg.lstsq(design, ((targets[partners] - places) * roots).ravel(), rcond=None)[0]
        step = math.exp(np.clip(log_gain, -1, 1))
        before, exposure = (
            exposure,
            Exposure(exposure.gain * step, (exposure.offset - tone) * step + tone + float(shift)),
        )
        if _apart(image, exposure, before) < SETTLED:
            break
    return exposure


def _misfit(places: Float32, targets: Float32) -> float:
    return float(np.log1p(_nearest(places, targets)[1]).mean())


def _nearest(places: Float32, targets: Float32) -> tuple[Array, Float32]:
    """Return the index of each place's nearest target, and the squared distance to it."""
    centre = targets.mean(0)  # float32 would lose small distances between places far from 0
    centred = targets - centre
    asked = np.column_stack([places - centre, np.ones(len(places), np.float32)])
    partners = (asked @ np.vstack([centred.T, np.einsum("tc,tc->t", centred, centred) / -2])).argmax(1)
    return partners, ((places - targets[partners]) ** 2).sum(1)
