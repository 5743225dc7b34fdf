"""Thirteen textures that are drawn by code. With the three sample plates they make the paper's sixteen.

No constant of segtool is fitted to the drawn ones.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial import KDTree

from segtool.data.arrays import Array, UInt8

SIDE = 512
ROWS, COLS = np.indices((SIDE, SIDE), np.float32)
CONTRAST, GRAIN = 42, 6  # standard deviations in grey levels, of a texture and of the noise on it
TONES = (105, 150)  # the range of the mean greys, which is too narrow to tell the textures by


def drawn_plates() -> list[UInt8]:
    """Return the same grey plates at every call."""
    rng, plates = np.random.default_rng(0), []
    for draw in DRAWINGS.values():
        plate = draw(rng)
        plate = (
            rng.uniform(*TONES) + CONTRAST * (plate - plate.mean()) / plate.std() + rng.normal(0, GRAIN, plate.shape)
        )
        plates.append(np.clip(plate, 0, 255).astype(np.uint8))
    return plates


def _noise(rng: np.random.Generator, across: float, down: float | None = None) -> Array:
    """Return white noise that is blurred by these σ, with a deviation of 1."""
    field = cv2.GaussianBlur(rng.standard_normal((SIDE, SIDE), np.float32), None, across, sigmaY=down or across)
    return field / field.std()


def _waves(rng: np.random.Generator, wavelength: float, degrees: float, wobble: float) -> Array:
    along = COLS * np.cos(np.radians(degrees)) + ROWS * np.sin(np.radians(degrees))
    return np.sin(2 * np.pi / wavelength * along + wobble * _noise(rng, 6))


def _scattered(rng: np.random.Generator, count: int, draw: Callable[[Array, tuple[int, int]], object]) -> Array:
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    for x, y in rng.integers(SIDE, size=(count, 2)).tolist():
        draw(canvas, (x, y))
    return cv2.GaussianBlur(canvas.astype(np.float32), None, 0.7)


def _cell_walls(rng: np.random.Generator, cells: int) -> Array:
    distances = KDTree(rng.uniform(0, SIDE, (cells, 2))).query(np.dstack([ROWS, COLS]), 2)[0]
    return np.minimum(distances[..., 1] - distances[..., 0], 2)


def _maze(rng: np.random.Generator) -> Array:
    field = _noise(rng, 1.6)
    return np.tanh(6 * (field - cv2.GaussianBlur(field, None, 2)))


def _straw(rng: np.random.Generator) -> Array:
    def stalk(canvas: Array, start: tuple[int, int]) -> None:
        end = np.int32(start + rng.normal((18, -18), 4)).tolist()
        cv2.line(canvas, start, end, int(rng.integers(100, 256)), 1, cv2.LINE_AA)

    return _scattered(rng, 7000, stalk)


DRAWINGS: dict[str, Callable[[np.random.Generator], Array]] = {
    "sand": lambda rng: _noise(rng, 0.4),
    "marble": lambda rng: _noise(rng, 2.5),
    "wood": lambda rng: _noise(rng, 0.8, 9),
    "water": lambda rng: _noise(rng, 7, 1.4),
    "linen": lambda rng: _waves(rng, 4, 0, 0.6) + _waves(rng, 4, 90, 0.6),
    "netting": lambda rng: _waves(rng, 11, 45, 0.4) * _waves(rng, 11, 135, 0.4),
    "twill": lambda rng: _waves(rng, 7, 135, 0.5),
    "corduroy": lambda rng: _waves(rng, 3.5, 90, 0.8) + 0.4 * _noise(rng, 1),
    "maze": _maze,
    "stars": lambda rng: _scattered(rng, 2600, lambda canvas, centre: cv2.circle(canvas, centre, 1, 255, -1)),
    "pores": lambda rng: -_scattered(rng, 1300, lambda canvas, centre: cv2.circle(canvas, centre, 3, 255, -1)),
    "crackle": lambda rng: _cell_walls(rng, 1800),
    "straw": _straw,
}
