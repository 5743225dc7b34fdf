"""The gain and offset under which an image looks most like those of a fit, drawn toward none.

An image's mean and spread change with what is in it, so they alone would stretch an image that lacks some classes.
Here each block is compared with the nearest known one instead, and a class that is absent costs nothing.
"""

import math
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.data.light import Exposure, KnownLooks
from segtool.features.looks import CONTRAST_END, FLAT, coordinates, exposed, neighbour_spreads

ROUNDS = 8
NEGLIGIBLE = 0.03  # a misfit, or a change in one; a misfit is the mean of log(1 + squared distance)
IMPROVEMENT = 0.7  # a change of exposure must leave at most this share of the misfit
PULL = 0.1  # toward no change: the misfit that is added for a gain of e, or an offset of the whole range
LEAST_VARIETY = 2  # the spread of an image's looks over that between neighbours; about 1 if it has one class
SAME_MIX = 1.3  # an image has all that is known if it covers that at most this much worse than a fair sample does
LEAST_REACH, REACH_SHARE, REACH_FACTOR = 4.0, 0.9, 2.0


def learn_looks(
    images: Sequence[Float32 | None], ranges: Float32, *, match: bool
) -> tuple[KnownLooks | None, list[Exposure]]:
    """Pool the looks of the images that have any, and return the exposure at which each was taken.

    With `match`, the image of the most usual tone comes first, and each other is matched to those before it.
    """
    exposures = [Exposure()] * len(images)
    seen = {index: looks for index, looks in enumerate(images) if looks is not None}
    if not seen:
        return None, exposures
    tones = {index: float(looks[:, 0].mean()) for index, looks in seen.items()}
    usual = median_low(tones.values())
    first, *others = sorted(seen, key=lambda index: abs(tones[index] - usual))
    spreads = np.sort([neighbour_spreads(looks) for looks in seen.values()], axis=0)[len(seen) // 2]
    pooled = seen[first]
    for index in others:
        if match:
            exposures[index] = find_exposure(seen[index], KnownLooks(ranges, pooled, spreads, LEAST_REACH))
        pooled = np.concatenate([pooled, exposed(seen[index], exposures[index])])
    # How far is a block from the nearest other? One half of the pairs is asked of the other.
    places = (coordinates(pooled) / spreads).reshape(-1, 2, len(spreads))
    squares = np.sort(_nearest(places[:: 2 * len(seen), 0], places[1::2].reshape(-1, len(spreads)))[1])
    reach = REACH_FACTOR * math.sqrt(squares[int(REACH_SHARE * len(squares))])
    return KnownLooks(ranges, pooled, spreads, max(reach, LEAST_REACH)), exposures


def find_exposure(looks: Float32, known: KnownLooks) -> Exposure:
    """Return the change that makes an image's looks the known ones, if one clearly does."""
    targets = coordinates(known.looks) / known.spreads

    def places(exposure: Exposure) -> Float32:
        return coordinates(exposed(looks, exposure)) / known.spreads

    best, least = Exposure(), _misfit(places(Exposure()), targets)
    if least < NEGLIGIBLE:
        return best
    # With the same mix of classes as the fit, the means say more than the nearest blocks can.
    alike = _matching_means(looks, known.looks)
    misfit = _misfit(places(alike), targets)
    closer = _misfit(targets, places(alike)) < _misfit(targets, places(best)) - NEGLIGIBLE
    if closer and misfit < least + NEGLIGIBLE and _covers(places(alike), targets):
        best, least = alike, misfit
    varied = np.max(coordinates(looks).std(0) / neighbour_spreads(looks)) > LEAST_VARIETY
    needed = IMPROVEMENT * least - NEGLIGIBLE
    for start in (Exposure(), alike):
        exposure = _approach(looks, start, known, targets)
        misfit = _misfit(places(exposure), targets)
        pulled = misfit + PULL * (abs(math.log(exposure.gain)) + abs(exposure.offset))
        if misfit < NEGLIGIBLE / 10:  # the very same picture
            return exposure
        if varied and pulled < needed:
            best, needed = exposure, pulled
    return best


def unfamiliar_share(looks: Float32, known: KnownLooks) -> float:
    """Return the share of the blocks that are far from every known one."""
    squares = _nearest(coordinates(looks) / known.spreads, coordinates(known.looks) / known.spreads)[1]
    return float(np.mean(squares > known.reach**2))


def _matching_means(looks: Float32, known: Float32) -> Exposure:
    """Return the exposure that gives an image the known mean tone and mean log contrast."""
    own, wanted = (coordinates(each)[:, 1:CONTRAST_END].mean() for each in (looks, known))
    gain = float(np.exp(wanted - own))
    return Exposure(gain, float(known[:, 0].mean() - gain * looks[:, 0].mean()))


def _covers(places: Float32, targets: Float32) -> bool:
    """Whether an image has about all the looks that are known."""
    pairs = targets.reshape(-1, 2, targets.shape[1])
    asked, others = pairs[::2, 0], pairs[1::2].reshape(-1, targets.shape[1])
    fair = others[np.linspace(0, len(others) - 1, len(places)).astype(np.intp)]
    return _misfit(asked, places) < SAME_MIX * _misfit(asked, fair)


def _approach(looks: Float32, exposure: Exposure, known: KnownLooks, targets: Float32) -> Exposure:
    """Pair each block with the nearest known one, take a Gauss-Newton step with Cauchy weights, and repeat."""
    for _ in range(ROUNDS):
        changed = exposed(looks, exposure)
        places = coordinates(changed) / known.spreads
        partners, squares = _nearest(places, targets)
        weights = 1 / (1 + squares)
        weights /= weights.sum()
        tone, errors = float(weights @ changed[:, 0]), targets[partners] - places
        slopes = changed.copy()  # of the coordinates, by the log of a gain that keeps the mean tone
        slopes[:, 0] -= tone
        slopes[:, 1:CONTRAST_END] /= changed[:, 1:CONTRAST_END] + FLAT
        slopes /= known.spreads
        step = math.exp(np.clip(weights @ (slopes * errors).sum(1) / (weights @ (slopes**2).sum(1) + 1e-3), -1, 1))
        shift = float(weights @ errors[:, 0] * known.spreads[0])
        exposure = Exposure(exposure.gain * step, (exposure.offset - tone) * step + tone + shift)
    return exposure


def _misfit(places: Float32, targets: Float32) -> float:
    return float(np.log1p(_nearest(places, targets)[1]).mean())


def _nearest(places: Float32, targets: Float32) -> tuple[Array, Float32]:
    """Return the index of each place's nearest target, and the squared distance to it."""
    centre = targets.mean(0)  # float32 would lose small distances between places far from 0
    centred = targets - centre
    closeness = (places - centre) @ centred.T
    closeness -= (centred**2).sum(1) / 2
    partners = closeness.argmax(1)
    return partners, ((places - targets[partners]) ** 2).sum(1)
