"""Whether a smooth gain is uneven light, or is the image's content: a terrain, a sky, or classes in order of tone.

`python -m benchmarks.light` shows what the limits let through.
"""

import math
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Float32
from segtool.data.light import Shading
from segtool.data.survey import Survey
from segtool.features.block_tones import CALMEST, LAGS, BlockTones, block_tones, log_tones, mean_band
from segtool.features.levels import common_range
from segtool.features.shading import CAUCHY_WIDTH, Gain, fit_gain, noise, refined_shading

LEAST_RATIO, MOST_RATIO = 1.03, 8  # of the brightest place to the darkest
PROBES = 2048
NEGATIVE, PEDESTAL = 0.05, 8  # in ranges: data that starts this far below or above 0 has been given an offset
BELOW = 0.4  # no light is then taken to lie this far below it, as in a usual picture
# For flat tones:
LEAST_GATHERING = 2  # like tones anywhere in the image come this many times closer
MOST_BLUR = 0.55  # and are then this close, where 1 is a continuum of tones
LEAST_TONE_SPREAD = 0.3  # their spread over that of the gain; the ripple that a poor fit leaves of a bare dome has less
# For textures:
LEAST_EVIDENCE = 0.02  # the rise in log likelihood per pair of blocks
FAINT_EVIDENCE, STRONG_RATIO = 0.008, 1.5  # less will do for a strong gain over a coarse grain
LEAST_SHARPENING = 0.75  # the rise in the log count of pairs that agree closely, as a share of that evidence
MOST_DRIFT = 1.7  # far blocks differ this many times as much as near ones: about 1 in textures, 2 to 4 in a terrain
DRIFT_PER_GRAIN, MOST_GRAIN = 0.4, 4  # more is allowed for each factor of e by which pixels differ more than blocks
LEAST_CONTENT = 0.15  # the spread of what is left besides noise, over that of the gain: near 0 for a bare ramp
DRIFT_QUANTILE = 0.3


def find_shading(survey: Survey) -> Shading | None:
    """Return an image's uneven light, or None if it is evenly lit or the smooth part is its content."""
    origin = _origin(survey)
    if origin is not None:
        with np.errstate(all="ignore"):  # invalid pixels hold anything
            survey = replace(survey, values=survey.values - origin)
    blocks = block_tones(survey)
    if blocks is None:
        return None
    gain = fit_gain(blocks)
    if not math.log(LEAST_RATIO) < np.ptp(gain.surface[blocks.usable]) < math.log(MOST_RATIO):
        return None
    if _gathers_flat_tones(blocks, gain) or _steadies_textures(survey, blocks, gain):
        return replace(refined_shading(blocks, gain), origin=origin)
    return None


def _origin(survey: Survey) -> Float32 | None:
    """Guess the samples that stand for no light, if the data has negative tones or sits on a high pedestal."""
    if survey.values.dtype == np.uint8:
        return None
    low, high = common_range(survey.values[survey.places(PROBES)])
    bottom, span = low.mean(), (high - low).mean()
    return None if -NEGATIVE * span <= bottom <= PEDESTAL * span else (low - BELOW * (high - low)).astype(np.float32)


def _gathers_flat_tones(blocks: BlockTones, gain: Gain) -> bool:
    """Whether the calm spots of the whole image fall into a few narrow peaks once the gain is removed."""
    tones = np.array([blocks.tones[CALMEST], blocks.tones[CALMEST] - gain.surface])[:, blocks.usable]
    before, after = noise(tones - tones[:, np.random.default_rng(0).permutation(tones.shape[1])])
    spread = tones[1].std()
    several = spread > LEAST_TONE_SPREAD * gain.surface[blocks.usable].std()
    return bool(several and before > LEAST_GATHERING * after and after < MOST_BLUR * math.sqrt(2) * spread)


def _steadies_textures(survey: Survey, blocks: BlockTones, gain: Gain) -> bool:
    """Whether nearby blocks agree better without the gain, and what is left has detail but no drift of its own."""
    spreads = noise(gain.after)
    widths = (CAUCHY_WIDTH * spreads[:, None]) ** 2
    evidence = np.log((widths + gain.before**2) / (widths + gain.after**2)).mean(1).max()
    if evidence < FAINT_EVIDENCE:
        return False
    # A ramp through a staircase of classes brings its steps closer, but parts the blocks within each class.
    best = spreads.argmin()
    before, after = (
        np.exp(-np.minimum(2 * (d[best] / spreads[best]) ** 2, 30)).sum() for d in (gain.before, gain.after)
    )
    if math.log(after / before) < LEAST_SHARPENING * evidence:
        return False
    near, far = (
        noise(blocks.differences(blocks.tones - gain.surface, (lag,)), DRIFT_QUANTILE) for lag in (1, LAGS[-1])
    )
    drift = float((far / near)[far.argmin()])
    if drift > MOST_DRIFT + DRIFT_PER_GRAIN * math.log(MOST_GRAIN):
        return False
    tones, surface = _evened_pixels(survey, blocks, gain), gain.surface[blocks.usable]
    grain = float(noise(tones[3:] - tones[0], DRIFT_QUANTILE).max() / far.min())
    content = tones.var() - np.mean((tones[1:3] - tones[0]) ** 2, axis=1).min() / 2
    return bool(
        (evidence > LEAST_EVIDENCE or (grain > 1 and np.ptp(surface) > math.log(STRONG_RATIO)))
        and drift < MOST_DRIFT + DRIFT_PER_GRAIN * math.log(grain)
        and content > LEAST_CONTENT**2 * surface.var()
    )


def _evened_pixels(survey: Survey, blocks: BlockTones, gain: Gain) -> Float32:
    """Return (5, places) log tones without the gain, from two places in each block.

    They are those of a pixel, of the next one down and across, and of those a quarter of a block down and across.
    """
    rows, cols = (np.tile(index, 2) for index in np.nonzero(blocks.usable))
    step = blocks.side // 4
    jitter = np.random.default_rng(0).integers(3 * step, size=(2, len(rows)))
    down, across = np.array([rows, cols]) * blocks.side + jitter
    places = np.add.outer([0, 1, 0, step, 0], down), np.add.outer([0, 0, 1, 0, step], across)
    kept = np.s_[:] if survey.valid is None else survey.valid[places].all(0)
    tones = mean_band(survey.values[places][:, kept])
    if not np.any(tones > 0):
        return np.zeros((len(tones), 1), np.float32)
    return log_tones(tones, float(np.median(tones[tones > 0]))) - gain.surface[rows, cols][kept]
