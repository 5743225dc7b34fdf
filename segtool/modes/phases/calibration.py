"""The numbers that calibration/phases.py fits."""

import json
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def calibration() -> dict[str, Any]:
    """Return the content of calibration.json."""
    return dict(json.loads(files(__package__).joinpath("calibration.json").read_bytes()))
