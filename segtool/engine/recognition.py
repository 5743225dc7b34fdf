"""From the cues of an image to the odds of each mode, by a small fitted model. `calibration/choice.py` fits it."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from segtool.data.arrays import Float64
from segtool.frozen import frozen

MODES = ("textures", "objects", "phases")
CALIBRATION = Path(__file__).with_name("calibration.json")
REACH = 3  # standard deviations; a cue that lies further from those of the fitted images counts no more


@frozen
class Recogniser:
    """A weighted sum of the standardised cues and of a few soft thresholds on other such sums."""

    cues: tuple[str, ...]
    centres: Float64  # (cues,)
    spreads: Float64  # (cues,)
    thresholds: Float64  # (cues + 1, units); the last row is the constant
    weights: Float64  # (cues + 1 + units, modes)

    def inputs(self, views: Sequence[dict[str, float]]) -> Float64:
        """Return (views, cues + 1): the standardised cues, and a constant."""
        values = np.array([[view[name] for name in self.cues] for view in views])
        return np.c_[np.clip((values - self.centres) / self.spreads, -REACH, REACH), np.ones(len(views))]

    def odds(self, views: Sequence[dict[str, float]]) -> Float64:
        """Return (views, modes): log-odds, in which each possible outcome is weighted by what it would cost."""
        inputs = self.inputs(views)
        return np.c_[inputs, np.tanh(inputs @ self.thresholds)] @ self.weights


def with_k(cues: dict[str, float], k: int | Literal["auto"]) -> dict[str, float]:
    """Add whether several classes are asked for. One texture that is to be split has its classes at a finer grain."""
    return cues | {"split wanted": float(k not in ("auto", 1))}


@cache
def fitted_recogniser() -> Recogniser:
    """Return the one that comes with the package."""
    stored = json.loads(CALIBRATION.read_bytes())
    return Recogniser(tuple(stored.pop("cues")), **{name: np.array(values) for name, values in stored.items()})
