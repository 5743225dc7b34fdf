"""The few cheap measurements from which the mode is chosen. None depends on exposure or on the number of bands.

A texture flickers from one small block to the next, but its statistics are steady until a border comes. A photograph
is the reverse: close blocks are alike, while light, focus and perspective drift everywhere. Phases neither drift nor
change from one window to the next, and away from their edges the pixels crowd at a few tones.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.raster import Tile
from segtool.features.bands import brightness
from segtool.features.blocks import BINS, BLOCK, Blocks, measure_blocks
from segtool.features.probe import probe
from segtool.numerics.smoothing import gaussian_taps, smooth

WINDOW = 2.0  # σ in blocks of the windows in which the blocks' statistics are averaged
DRIFT_LAG = 4  # blocks between two windows that are compared
FAINT = 0.02  # in standard deviations of tone, or in log contrast: what is less counts as nothing
BLANK = 1e-3  # a block with less contrast than this has none
LEAST_FILLED = 0.15  # if no more than this share of the blocks is clear of blank areas, those are the picture itself
STRIP = 32  # rows that are converted at once, which stay in the cache
SPOTS = 1536  # places at which colours are compared
NEAR, FAR = 2, 24  # pixels from a spot to the two beside it, and to a distant one
TONES = 4  # to which the spots are rounded


def measure_cues(tiles: Sequence[Tile]) -> dict[str, float]:
    """Measure a whole image, or some patches of one size. Each has a valid pixel."""
    image = _stacked(tiles)
    blocks = measure_blocks(_main_tone(image))
    shape = (len(tiles), -1, blocks.steps.shape[2])
    cover = np.ones_like(blocks.steps[0]) if image.valid is None else _shrink(image.valid.astype(np.float32), BLOCK)
    valid = cover >= cover.max() / 2
    used = _without_blank_areas(valid, blocks.steps[0] + blocks.steps[1] < BLANK)
    values = _block_cues(blocks, used.reshape(shape)) | _spot_cues(image, used)
    return {name: float(value) for name, value in values.items()}


def _stacked(tiles: Sequence[Tile]) -> Tile:
    """Lay the tiles one below another, each mirrored up to whole blocks."""
    if len(tiles) == 1 and tiles[0].valid is None and min(tiles[0].shape) >= BLOCK:
        return tiles[0]  # it is quicker to leave its last rows and columns out
    margins = [(0, -side % BLOCK) for side in tiles[0].shape]
    pixels = np.concatenate([np.pad(tile.pixels, [*margins, (0, 0)], "symmetric") for tile in tiles])
    if all(tile.valid is None for tile in tiles):
        return replace(tiles[0], pixels=pixels)
    masks = (np.ones(tile.shape, np.bool_) if tile.valid is None else tile.valid for tile in tiles)
    valid = np.concatenate([np.pad(mask, margins, "symmetric") for mask in masks])
    return replace(tiles[0], pixels=np.where(valid[..., None], pixels, 0), valid=valid)


def _main_tone(image: Tile) -> Float32:
    """Return the bands' first principal component, in whole blocks, standardised and continued into the holes."""
    samples = probe([image.pixels], image.valid, 4)[0].astype(np.float64)
    mean = samples.mean(0)
    variances, axes = np.linalg.eigh((samples - mean).T @ (samples - mean) / len(samples))
    axis = axes[:, -1] * np.sign(axes[:, -1].sum() or 1) / max(np.sqrt(abs(variances[-1])), BLANK * image.white)
    rows, cols = (side // BLOCK * BLOCK for side in image.shape)
    tone, weights = np.empty((rows, cols), np.float32), np.r_[axis, -mean @ axis][None]
    for top in range(0, rows, STRIP):
        strip = np.s_[top : min(top + STRIP, rows), :cols]
        cv2.transform(image.pixels[strip].astype(np.float32), weights, tone[strip])
    return tone if image.valid is None else brightness(Tile(tone[..., None], image.valid, 1, False))


def _shrink(plane: Array, times: int) -> Array:
    return cv2.resize(plane, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def _without_blank_areas(valid: Bool, flat: Bool) -> Bool:
    """Leave out a plain ground or a burnt-out sky, with its rim: it says nothing of what lies on it."""
    cores = cv2.erode((flat & valid).view(np.uint8), np.ones((3, 3), np.uint8))
    filled = valid & (cv2.dilate(cores, np.ones((5, 5), np.uint8)) == 0)
    return filled if np.count_nonzero(filled) > LEAST_FILLED * np.count_nonzero(valid) else valid


def _block_cues(blocks: Blocks, used: Bool) -> dict[str, Array]:
    """How the blocks' tone, contrast and direction change: between neighbours, between windows, and overall."""
    quarters, steps = blocks.quarters, blocks.steps + FAINT
    padded = cv2.copyMakeBorder(quarters, 0, 1, 0, 1, cv2.BORDER_REFLECT_101)
    coarse = _shrink(cv2.absdiff(quarters, padded[1:, :-1]) + cv2.absdiff(quarters, padded[:-1, 1:]), 2)
    fine, directions = np.log(steps[0] + steps[1]), np.log(steps[::2] / steps[1::2])
    planes = np.stack([_shrink(quarters, 2), fine, _log(coarse), *directions]).reshape(-1, *used.shape)
    sums = smooth(np.concatenate([planes * used, used[None]]), gaussian_taps(WINDOW))
    windows = sums[:-1] / np.maximum(sums[-1], 1e-6)
    flicker = np.abs(_differences(planes, used, 1)).mean(1)
    # The mean is taken of the logs, so that the few large steps across a mosaic's borders count for little.
    drift = _log(np.abs(_differences(windows[:2], used, DRIFT_LAG))).mean(1)
    variety = _among(windows, used).std(1)
    roots = np.sqrt(blocks.histograms).reshape(BINS, *used.shape)
    return {
        "fine contrast": planes[1][used].mean(),
        "coarse contrast": planes[2][used].mean(),
        "unevenness of contrast": _log(planes[2][used].std()),
        "flicker of tone": _log(flicker[0]),
        "flicker of fine contrast": _log(flicker[1]),
        "flicker of coarse contrast": _log(flicker[2]),
        "flicker of direction": _log(flicker[3:].mean()),
        "flicker of histograms": _log(np.sqrt(np.square(_differences(roots, used, 1)).mean(0)).mean()),
        "drift of tone": drift[0],
        "drift of fine contrast": drift[1],
        "variety of tone": _log(variety[0]),
        "variety of fine contrast": _log(variety[1]),
        "variety of grain": _log((windows[1] - windows[2])[used].std()),
        "variety of direction": _log(np.hypot(*variety[3:])),
    }


def _log(values: Array) -> Array:
    return np.log(values + FAINT)


def _among(planes: Float32, used: Bool) -> Float32:
    """Return (planes, used blocks)."""
    rows = planes.reshape(len(planes), -1)
    return rows if used.all() else rows.compress(used.ravel(), axis=1)


def _differences(planes: Float32, used: Bool, lag: int) -> Float32:
    """Return (planes, pairs): the differences between used blocks that lie `lag` apart, or 0 if there are none."""
    down = _among(planes[..., lag:, :] - planes[..., :-lag, :], used[:, lag:] & used[:, :-lag])
    across = _among(planes[..., lag:] - planes[..., :-lag], used[..., lag:] & used[..., :-lag])
    return np.concatenate([down, across, np.zeros((len(planes), 1), np.float32)], axis=1)


@cache
def _chances() -> tuple[Array, Array, Array]:
    """Return a number below 1 that picks each spot's block, and (4, spots) steps down and across from its corner."""
    which, down, across, turn = np.random.default_rng(0).random((4, SPOTS))
    lags, angles = np.array([[0], [NEAR], [-NEAR], [FAR]]), 2 * np.pi * turn
    steps = np.floor([down * BLOCK + lags * np.sin(angles), across * BLOCK + lags * np.cos(angles)]).astype(np.intp)
    return which, steps[0], steps[1]


def _spots(image: Tile, used: Bool) -> Float32:
    """Return (4, spots, bands): the sums of 2 × 2 pixels in the used blocks, in no order, and of those near and far."""
    blocks, (which, down, across), (height, width) = np.flatnonzero(used), _chances(), image.shape
    block_rows, block_cols = np.divmod(blocks[(which * len(blocks)).astype(np.intp)], used.shape[1])
    rows, cols = (block_rows * BLOCK + down).clip(0, height - 2), (block_cols * BLOCK + across).clip(0, width - 2)
    places = rows * width + cols + np.array([0, 1, width, width + 1])[:, None, None]
    if image.valid is not None and (whole := image.valid.take(places).all((0, 1))).any():
        places = places[..., whole]
    return image.pixels.reshape(height * width, -1).take(places, axis=0).sum(0, dtype=np.float32)


def _spot_cues(image: Tile, used: Bool) -> dict[str, Array]:
    """How the colours of spots, in all bands, differ from those beside them, and how those of calm spots crowd."""
    spots = _spots(image, used)
    spots -= spots[0].mean(0)
    spots /= max(np.sqrt(spots[0].var(0).sum()), BLANK * image.white)
    steps, far = _lengths(spots[1:3] - spots[0]), np.sort(_lengths(spots[3] - spots[0]))
    slopes, ordered = steps.sum(0), np.sort(steps, axis=None)
    calm = spots[:3].mean(0)[slopes <= np.sort(slopes)[len(slopes) // 2]]
    apart = np.sort(_lengths(calm - np.stack([np.roll(calm, shift, axis=0) for shift in (1, 2, 3)])), axis=None)
    return {
        "noise": _log(_mean_between(ordered, 0, 0.3)),
        "strong steps": _log(_mean_between(ordered, 0.7, 0.97)),
        "least far steps": _log(_mean_between(far, 0, 0.3)),
        "scatter about a few tones": _log(_scatter(spots[0, : SPOTS // 2])),
        "spread of calm tones": _log(_mean_between(apart, 0, 0.25)),
        "colourfulness": _colourfulness(spots[0]),
        "colourfulness of steps": _colourfulness(spots[1] - spots[2]),
    }


def _colourfulness(vectors: Float32) -> Array:
    """Return the share of the vectors' length that lies off their main axis. Shading alone gives 0."""
    variances = np.linalg.eigvalsh(vectors.T @ vectors / len(vectors))
    return np.sqrt(max(variances[:-1].sum(), 0) / (variances.sum() + BLANK**2))


def _scatter(spots: Float32) -> Array:
    """Return the spots' typical distance from the nearest of a few tones, after some rounds of k-means."""
    if len(spots) <= TONES:
        return np.zeros(())
    ranks = np.argsort(np.argsort(spots.sum(1), kind="stable"))
    first, stop = (ranks * TONES // len(spots)).astype(np.int32)[:, None], (cv2.TERM_CRITERIA_MAX_ITER, 6, 0)
    return np.sqrt(cv2.kmeans(spots, TONES, first, stop, 1, cv2.KMEANS_USE_INITIAL_LABELS)[0] / len(spots))


def _lengths(vectors: Float32) -> Float32:
    return np.sqrt(np.einsum("...b,...b->...", vectors, vectors))


def _mean_between(ordered: Float32, low: float, high: float) -> Array:
    """Return the mean of sorted values between two quantiles."""
    return ordered[int(low * len(ordered)) : int(high * len(ordered)) + 1].mean()
