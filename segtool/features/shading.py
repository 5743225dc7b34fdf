"""Uneven light: a smooth gain over the frame, fitted so that the borders between classes do not count.

Within a class, the log tones of two nearby blocks differ by the log of the gain alone. A polynomial is fitted to such
differences with Cauchy weights, under which a pair of blocks from two classes is an outlier. A block has three tones:
its mean, which is steady in a texture, and its highest and lowest values, which are steady among fine phases.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from segtool.data.arrays import Array, Bool, Float32, Float64
from segtool.data.light import Shading
from segtool.data.raster import Window
from segtool.data.survey import Survey

BLOCKS = 1024  # about so many cover an image
LEAST_BLOCK = 4  # its side, in the image of half the size
LEAST_PAIRS = 64
LEAST_COVER = 0.75  # the share of a block that must be valid
LAGS = (2, 4)  # in blocks, between the two of a pair
ROUNDS = 4
PLACES_PER_BLOCK = 2  # at which single pixels are compared
DARK = 0.02  # of the mean tone, added before the logarithm so that black does not dominate
LEAST_NOISE = 0.002  # of a log tone: a third of a grey level at mid-grey
QUANTILE, ITS_SIGMAS = 0.3, 0.385  # noise is judged from this quantile of |difference|, since many pairs are outliers
CAUCHY_WIDTH = 1.25  # in units of that noise
DEGREE, FINER_DEGREE = 2, 4
FINER_SPREAD = 0.003  # the prior's σ for the finer terms; only a clean image outweighs it

# When a gain is taken for light. `python -m benchmarks.light` shows what these limits let through.
LEAST_GAIN_RATIO, MOST_GAIN_RATIO = 1.03, 8  # of the brightest place to the darkest
LEAST_EVIDENCE = 0.02
FAINT_EVIDENCE, STRONG_GAIN_RATIO = 0.008, 1.5  # less will do for a strong gain over textures, whose blocks are noisy
MOST_DRIFT, DRIFT_PER_GRAIN = 1.8, 0.4  # more drift is allowed by this much for each factor of e in the grain
LEAST_CONTENT = 0.15


@dataclass(frozen=True)
class Signs:
    """What tells uneven light from the content of an image."""

    gain_ratio: float
    evidence: float  # how much better pairs of blocks agree once the gain is removed, as a log likelihood per pair
    drift: float  # how much more far blocks then differ than near ones: about 1 within classes, 2 to 4 in a terrain
    grain: float  # how much more nearby pixels differ than far blocks: above 1 in textures, below in photographs
    content: float  # the spread of what is left besides noise, over that of the gain: near 0 for a bare ramp or dome

    @property
    def is_light(self) -> bool:
        """Whether the gain should be removed."""
        strong = self.gain_ratio > STRONG_GAIN_RATIO and self.grain > 1
        return (
            LEAST_GAIN_RATIO < self.gain_ratio < MOST_GAIN_RATIO
            and self.evidence > (FAINT_EVIDENCE if strong else LEAST_EVIDENCE)
            and self.drift < MOST_DRIFT + DRIFT_PER_GRAIN * np.log(self.grain)
            and self.content > LEAST_CONTENT
        )


@dataclass(frozen=True)
class _Blocks:
    tones: Float32  # (3, rows, cols): the logs of the mean, the highest and the lowest value
    usable: Bool  # (rows, cols)
    rows: Array  # the image's row at the centre of each
    cols: Array
    side: int  # in pixels of the survey
    frame: Window

    def differences(self, planes: Float32, lags: tuple[int, ...] = LAGS) -> Float32:
        """Return (planes, pairs): the differences in (planes, rows, cols) between usable blocks."""
        steps = np.concatenate([(one - other).reshape(len(planes), -1) for one, other in _pairs(planes, lags)], axis=1)
        if self.usable.all():
            return steps
        return steps[:, np.concatenate([one & other for one, other in _pairs(self.usable, lags)], axis=None)]


def find_shading(survey: Survey) -> Shading | None:
    """Return an image's uneven light, or None if it is evenly lit or the smooth part is its content."""
    blocks = _blocks(survey)
    if blocks is None:
        return None
    surface, evidence = _fit(blocks, DEGREE)[1:]
    if evidence <= FAINT_EVIDENCE or not _signs(survey, blocks, surface, evidence).is_light:
        return None
    coefficients, surface, _ = _fit(blocks, FINER_DEGREE)
    coefficients[0, 0] = -surface[blocks.usable].mean()
    seen = surface[blocks.usable] + coefficients[0, 0]
    margin = np.ptp(seen) / 4  # the corners lie beyond the centres of the blocks
    return Shading(coefficients, blocks.frame, (float(seen.min() - margin), float(seen.max() + margin)))


def correction(shading: Shading, rows: Array, cols: Array) -> Float32:
    """Return the factors that even the light at some pixels. `rows` and `cols` are broadcast against each other."""
    down, across = _polynomials(rows, cols, shading.frame, len(shading.coefficients) - 1)
    surface = np.zeros(np.broadcast_shapes(rows.shape, cols.shape), np.float32)
    for terms, wave in zip(shading.coefficients.T, across, strict=True):  # no BLAS, whose sums vary with the shape
        profile = np.sum([term * polynomial for term, polynomial in zip(terms, down, strict=True)], axis=0)
        surface -= profile.astype(np.float32) * wave.astype(np.float32)
    return np.exp(np.clip(surface, -shading.limits[1], -shading.limits[0], out=surface), out=surface)


def shading_signs(survey: Survey) -> Signs | None:
    """Return the figures on which `find_shading` decides, or None for an image that is too small, or signed."""
    blocks = _blocks(survey)
    return _signs(survey, blocks, *_fit(blocks, DEGREE)[1:]) if blocks else None


def _blocks(survey: Survey) -> _Blocks | None:
    side = max(LEAST_BLOCK, round((len(survey.rows) * len(survey.cols) / BLOCKS) ** 0.5 / 2))
    rows, cols = len(survey.rows) // (2 * side), len(survey.cols) // (2 * side)
    if rows * cols < LEAST_PAIRS / 2:
        return None
    part = np.s_[: 2 * side * rows, : 2 * side * cols]

    def per_block(combine: np.ufunc, plane: Float32) -> Float32:
        strips = combine.reduce(plane.reshape(rows, side, -1), axis=1)
        return np.asarray(combine.reduce(np.ascontiguousarray(strips.reshape(rows, cols, side).transpose(2, 0, 1))))

    with np.errstate(all="ignore"):  # invalid pixels hold anything
        tone = _halved(survey.values[part])
    if survey.valid is None:
        counts, known, lows = np.full((rows, cols), side**2, np.float32), tone, tone
    else:
        valid = _halved(survey.valid[part][..., None]) == 1
        counts, known = per_block(np.add, valid.astype(np.float32)), np.where(valid, tone, np.float32(0))
        lows = np.where(valid, tone, np.float32(np.inf))
    usable = counts >= LEAST_COVER * side**2
    if not usable.any():
        return None
    means = np.divide(per_block(np.add, known), np.maximum(counts, 1), dtype=np.float32)
    tones = np.where(usable, np.array([means, per_block(np.maximum, known), per_block(np.minimum, lows)]), 0)
    typical = _quantile(means[usable], 0.75)
    if typical <= 0 or _quantile(means[usable], 0.02) < 0:  # light is not negative
        return None
    top, left = int(survey.rows[0]), int(survey.cols[0])
    blocks = _Blocks(
        np.log(np.maximum(tones / typical, 0) + np.float32(DARK)),
        usable,
        survey.rows[part[0]].reshape(rows, -1).mean(1),
        survey.cols[part[1]].reshape(cols, -1).mean(1),
        2 * side,
        Window(top, left, int(survey.rows[-1]) + 1 - top, int(survey.cols[-1]) + 1 - left),
    )
    return blocks if blocks.differences(blocks.tones[:1], LAGS[-1:]).size >= LEAST_PAIRS / 2 else None


def mean_band(values: Array) -> Float32:
    """Return the mean over the last axis, which NumPy is slow to take if that is short."""
    bands = values.shape[-1]
    if bands == 1:
        return np.asarray(values[..., 0], np.float32)
    means = np.asarray(values, np.float32).reshape(-1, bands) @ np.full(bands, 1 / bands, np.float32)
    return means.reshape(values.shape[:-1])


def _halved(values: Array) -> Float32:
    """Return the mean of all bands over squares of four pixels."""
    rows, cols, bands = values.shape
    sums = np.add(values[::2], values[1::2], dtype=np.float32).reshape(-1, 2 * bands)
    return (sums @ np.full(2 * bands, 1 / (4 * bands), np.float32)).reshape(rows // 2, cols // 2)


def _pairs(planes: Array, lags: tuple[int, ...]) -> list[tuple[Array, Array]]:
    down = [(planes[..., lag:, :], planes[..., :-lag, :]) for lag in lags]
    return down + [(planes[..., lag:], planes[..., :-lag]) for lag in lags]


def _fit(blocks: _Blocks, degree: int) -> tuple[Float64, Float32, float]:
    """Return the coefficients, the log gain at each block, and the evidence, by reweighted least squares."""
    degrees = np.add.outer(np.arange(degree + 1), np.arange(degree + 1))
    used = np.nonzero((degrees > 0) & (degrees <= degree))
    down, across = _polynomials(blocks.rows, blocks.cols, blocks.frame, degree)
    basis = (down[used[0], :, None] * across[used[1], None, :]).astype(np.float32)
    design, steps = blocks.differences(basis), blocks.differences(blocks.tones)
    prior = np.diag(np.where(degrees[used] > DEGREE, FINER_SPREAD**-2, 1))
    errors = steps
    for _ in range(ROUNDS):
        weights = 1 / ((CAUCHY_WIDTH * _noise(errors)[:, None]) ** 2 + errors**2)
        terms = np.linalg.solve((design * weights.sum(0)) @ design.T + prior, design @ (weights * steps).sum(0))
        errors = steps - terms.astype(np.float32) @ design
    width = (CAUCHY_WIDTH * _noise(errors)[:, None]) ** 2
    evidence = np.log((width + steps**2) / (width + errors**2)).mean(1).max()
    coefficients = np.zeros(degrees.shape)
    coefficients[used] = terms
    return coefficients, np.tensordot(terms.astype(np.float32), basis, 1), float(evidence)


def _signs(survey: Survey, blocks: _Blocks, surface: Float32, evidence: float) -> Signs:
    near, far = (_noise(blocks.differences(blocks.tones - surface, (lag,))) for lag in (1, LAGS[-1]))
    seen, steadiest = surface[blocks.usable], far.argmin()
    tones = _evened_pixels(survey, blocks, surface)
    pixel_noise = np.mean((tones[1:3] - tones[0]) ** 2, axis=1).min() / 2
    return Signs(
        gain_ratio=float(np.exp(min(float(np.ptp(seen)), 20))),
        evidence=evidence,
        drift=float(far[steadiest] / near[steadiest]),
        grain=float(_noise(tones[3:] - tones[0]).max() / far[steadiest]),
        content=float(np.sqrt(max(tones.var() - pixel_noise, 0)) / max(float(seen.std()), LEAST_NOISE)),
    )


def _evened_pixels(survey: Survey, blocks: _Blocks, surface: Float32) -> Float32:
    """Return (5, places) log tones without the gain.

    They are those of a pixel, of the next one down and across, and of those a quarter of a block down and across.
    """
    rows, cols = (np.tile(index, PLACES_PER_BLOCK) for index in np.nonzero(blocks.usable))
    step = blocks.side // 4
    down, across = np.array([rows, cols]) * blocks.side + np.random.default_rng(0).integers(
        3 * step, size=(2, len(rows))
    )
    places = np.add.outer([0, 1, 0, step, 0], down), np.add.outer([0, 0, 1, 0, step], across)
    kept = np.s_[:] if survey.valid is None else survey.valid[places].all(0)
    tones = np.maximum(mean_band(survey.values[places][:, kept]), 0)
    if not tones.any():
        return np.zeros((len(tones), 1), np.float32)
    return np.asarray(np.log(tones / tones.mean() + DARK) - surface[rows, cols][kept], np.float32)


def _polynomials(rows: Array, cols: Array, frame: Window, degree: int) -> tuple[Float64, Float64]:
    """Return the Legendre polynomials down and across, each as (degree + 1, ...)."""
    down, across = (2 * (rows - frame.top) + 1) / frame.rows - 1, (2 * (cols - frame.left) + 1) / frame.cols - 1
    return np.moveaxis(legendre.legvander(down, degree), -1, 0), np.moveaxis(legendre.legvander(across, degree), -1, 0)


def _noise(differences: Float32) -> Float32:
    """Return each plane's σ among the pairs that lie within one class."""
    thinned = differences[:, :: 1 + differences.shape[1] // BLOCKS]
    return np.maximum(_quantile(np.abs(thinned), QUANTILE) / np.float32(ITS_SIGMAS), np.float32(LEAST_NOISE))


def _quantile(values: Float32, share: float) -> Float32:
    """Return a quantile along the last axis, in a tenth of the time of `np.quantile`."""
    return np.sort(values)[..., int(share * values.shape[-1])]
