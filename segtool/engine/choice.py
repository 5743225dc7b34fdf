"""The choice of mode and of working resolution."""

from collections.abc import Sequence
from statistics import median_high
from typing import Literal

import numpy as np

from segtool.data.arrays import Float64
from segtool.data.raster import Raster
from segtool.engine.cues import measure_cues
from segtool.engine.recognition import MODES, fitted_recogniser, with_k
from segtool.engine.survey import survey
from segtool.frozen import frozen
from segtool.settings.root import Settings

VOTERS = 5  # images of a collection, evenly spread over it
CLOSE = 0.7  # in log-odds: the runner-up is at least half as good a bet
ALIKE = (
    0.17  # the spread of the standardised cues: about 0.1 among sections of one tissue, 0.6 among different textures
)
SURE = 4.0  # no image's vote against a mode counts for more, so that one odd image does not decide for a collection


@frozen
class Choice:
    """How some images are to be fitted."""

    mode: str
    scale: float
    notes: tuple[str, ...] = ()


def choose_mode(rasters: Sequence[Raster], settings: Settings) -> Choice:
    """Let a few of the images vote, unless the settings say it all. A tie goes to the finer scale."""
    voters = sorted({round(voter * (len(rasters) - 1) / (VOTERS - 1)) for voter in range(VOTERS)})
    scales, cues, unfit = [], [], []
    for index in voters:  # the pixels of each are dropped before the next is read
        seen = survey(rasters[index], settings)
        scales.append(seen.scales)
        cues.append([measure_cues(view) for view in seen.views])
        unfit.append(seen.unfit)
    mode, notes = _winner(_poll(cues, unfit, settings.k)) if settings.mode == "auto" else (settings.mode, ())
    return Choice(mode, median_high(scale[mode] for scale in scales), notes)


def choose_scale(raster: Raster, settings: Settings) -> float:
    """Return the scale at which one image would be segmented."""
    return choose_mode([raster], settings).scale


def _poll(cues: list[list[dict[str, float]]], unfit: list[tuple[str, ...]], k: int | Literal["auto"]) -> Float64:
    """Return the mean vote. Where the images differ, k says nothing of any one: each may hold a single class."""
    model = fitted_recogniser()
    if np.sqrt(model.inputs([with_k(views[-1], k) for views in cues]).var(0).mean()) > ALIKE:
        k = "auto"
    odds = (model.odds([with_k(view, k) for view in views]) for views in cues)
    return np.mean([vote(*each) for each in zip(odds, unfit, strict=True)], axis=0)


def vote(odds: Float64, unfit: Sequence[str]) -> Float64:
    """Return how far each mode falls short of the best, from the (views, modes) odds of one image."""
    mean = np.where([mode in unfit for mode in MODES], -np.inf, odds.mean(0))
    return np.minimum(mean.max() - mean, SURE)


def _winner(shortfalls: Float64) -> tuple[str, tuple[str, ...]]:
    best, second = np.argsort(shortfalls, kind="stable")[:2]
    note = f"{MODES[best]} was a close choice; if the classes look wrong, try --mode {MODES[second]}"
    return MODES[best], (note,) if shortfalls[second] - shortfalls[best] < CLOSE else ()
