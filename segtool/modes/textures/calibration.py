"""The fitted numbers of this mode. `make calibrate` writes their file."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from segtool.data.arrays import Float64
from segtool.frozen import frozen
from segtool.modes.textures.counting import TERMS
from segtool.modes.textures.merging import CUES

FILE = Path(__file__).with_suffix(".json")


@frozen
class Calibration:
    """How merges are priced, and how k is chosen."""

    exponents: Float64  # of the CUES in the price of a merge
    evidence: Float64  # the weights of the TERMS in the evidence against a merge


@cache
def calibration() -> Calibration:
    """Read the file."""
    stored = json.loads(FILE.read_bytes())
    exponents, evidence = stored["exponents"], stored["evidence"]
    return Calibration(np.array([exponents[cue] for cue in CUES]), np.array([evidence[term] for term in TERMS]))
