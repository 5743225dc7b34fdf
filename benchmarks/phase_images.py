"""Synthetic images of flat phases with exact truth, on which the mode `phases` is tuned."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from segtool.data.arrays import Array, Bool, UInt8

LEAST_SHARE = 0.01  # a phase that later ones cover almost wholly is drawn again


@dataclass(frozen=True)
class PhaseImage:
    """An image, its truth, and how it was made."""

    image: UInt8  # (rows, cols, bands)
    truth: UInt8  # 1..k
    tones: Array  # (k, bands)
    blur: float  # σ in pixels
    noise: float  # σ in grey levels
    description: str


def blobs(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    return _highest(_field(rng, side, size), share)


def lamellae(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    field = gaussian_filter(rng.normal(size=(2 * side, 2 * side)), (0.7 * size, 4 * size))
    turn = cv2.getRotationMatrix2D((side, side), rng.uniform(0, 180), 1) - [[0, 0, side / 2], [0, 0, side / 2]]
    return _highest(cv2.warpAffine(field, turn, (side, side)), share)


def veins(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    return _highest(-np.abs(_field(rng, side, 3 * size)), min(share, 0.3))


def particles(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    drawn = np.zeros((side, side), np.uint8)
    while drawn.mean() < share:
        col, row = rng.integers(0, 16 * side, 2).tolist()
        cv2.circle(drawn, (col, row), int(16 * size * rng.uniform(0.8, 1.8)), (1,), -1, shift=4)
    return drawn > 0


def grains(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    seeds = rng.random((side, side)) > 1 / (4 * size) ** 2
    cells = cv2.distanceTransformWithLabels(seeds.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return np.asarray(rng.random(cells.max() + 1)[cells] < share)


def strokes(rng: np.random.Generator, side: int, size: float, share: float) -> Bool:
    """Short lines of one or two pixels, like cracks, fibres or print, which have no flat inside."""
    drawn, width = np.zeros((side, side), np.uint8), 1 + int(size > 6)
    while drawn.mean() < min(share, 0.15):
        start = rng.integers(0, side, 2)
        cv2.line(drawn, start.tolist(), (start + rng.normal(0, 3 * size, 2)).astype(int).tolist(), (1,), width)
    return drawn > 0


SHAPES: tuple[Callable[[np.random.Generator, int, float, float], Bool], ...] = (
    blobs,
    lamellae,
    veins,
    particles,
    grains,
    strokes,
)


def phase_image(seed: int, side: int = 256, single: bool = False) -> PhaseImage:
    """Draw two to five phases, and picture them with some blur, noise and, at times, mottle or JPEG.

    With `single`, the first phase covers the others.
    """
    rng = np.random.default_rng(seed)
    k, bands = int(rng.choice([2, 2, 3, 3, 3, 4, 4, 5])), int(rng.choice([1, 1, 1, 1, 3, 3, 8]))
    shape, size = SHAPES[seed % len(SHAPES)], _log_uniform(rng, 2.2, 9)
    truth = _layout(rng, shape, side, size, k)
    truth = np.ones_like(truth) if single else truth
    tones, gap = _tones(rng, k, bands)
    blur = rng.uniform(0.2, min(1.9, size / (7 if shape is strokes else 2)))
    noise = gap / _log_uniform(rng, 1.5, 30)
    flaw = str(rng.choice(["plain", "plain", "plain", "plain", "shot", "grainy", "mottled", "jpeg"]))
    clean = gaussian_filter(tones[truth - 1], (blur, blur, 0))
    grain = rng.normal(size=clean.shape)
    if flaw == "shot":
        grain *= np.sqrt(clean / clean.mean())
    if flaw == "grainy":
        grain = gaussian_filter(grain, (0.7, 0.7, 0)) * 1.6
    if flaw == "mottled":
        clean += 0.08 * gap / np.sqrt(bands) * _field(rng, side, rng.uniform(3, 20))[..., None]
    image = np.clip(np.rint(clean + noise * grain), 0, 255).astype(np.uint8)
    if flaw == "jpeg" and bands <= 3:
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(70, 95))])[1]
        image = np.atleast_3d(cv2.imdecode(packed, cv2.IMREAD_UNCHANGED))
    description = (
        f"{shape.__name__} k={truth.max()} bands={bands} size={size:.1f} blur={blur:.1f} snr={gap / noise:.1f} {flaw}"
    )
    return PhaseImage(image, truth, tones, blur, noise, description)


def phase_volume(seed: int, planes: int = 24, side: int = 160) -> tuple[UInt8, UInt8]:
    """Return a (planes, rows, cols) volume of pores, a matrix and bright grains under noise, and its truth."""
    rng = np.random.default_rng(seed)
    pores, bright = (gaussian_filter(rng.normal(size=(planes, side, side)), size) for size in (4, 3))
    truth = np.where(_highest(pores, 0.2), 1, np.where(_highest(bright, 0.12), 3, 2)).astype(np.uint8)
    clean = gaussian_filter(np.array([50.0, 120, 190])[truth - 1], 0.8)
    return np.clip(np.rint(rng.normal(clean, rng.uniform(10, 25))), 0, 255).astype(np.uint8), truth


def _layout(
    rng: np.random.Generator,
    shape: Callable[[np.random.Generator, int, float, float], Bool],
    side: int,
    size: float,
    k: int,
) -> UInt8:
    while True:
        truth = np.ones((side, side), np.uint8)
        for phase in range(2, k + 1):
            truth[shape(rng, side, size * rng.uniform(0.85, 1.2), _log_uniform(rng, 0.04, 0.9 / k))] = phase
        if np.bincount(truth.ravel(), minlength=k + 1)[1:].min() >= LEAST_SHARE * truth.size:
            return truth


def _tones(rng: np.random.Generator, k: int, bands: int) -> tuple[Array, float]:
    """Return tones in any order, and the least distance between two of them."""
    steps = np.cumsum([0, *rng.uniform(1, 1.7, k - 1)])
    greys = 128 + rng.permutation(steps / steps[-1] - 0.5) * rng.uniform(30 + 15 * k, 160)
    tones = greys[:, None] * np.ones(bands)
    if bands > 1:
        tones = np.clip(
            128 + (tones - 128) * rng.uniform(0.3, 1) + rng.normal(0, rng.uniform(3, 25), (k, bands)), 25, 230
        )
    return tones, float(np.linalg.norm(tones[:, None] - tones, axis=2)[np.triu_indices(k, 1)].min())


def _field(rng: np.random.Generator, side: int, size: float) -> Array:
    field = gaussian_filter(rng.normal(size=(side, side)), size)
    return np.asarray(field / field.std())


def _highest(field: Array, share: float) -> Bool:
    return np.asarray(field > np.quantile(field, 1 - share))


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
