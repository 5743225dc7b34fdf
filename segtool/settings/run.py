"""Settings for what is read and what is written."""

from dataclasses import dataclass
from typing import Literal

from segtool.settings.declaration import setting

Extra = Literal["colour", "regions", "confidence", "geojson", "plots"]
Levels = Literal["none", "stable", "all"]  # each includes the one before


@dataclass(frozen=True)
class InputSettings:
    """How an image is read."""

    bands: tuple[int, ...] = setting((), "Which bands to use, counted from 1. Empty means all.", low=1)
    page: int | None = setting(None, "One plane of a stack or animation, counted from 1.", low=1)
    white_level: float | Literal["auto"] = setting("auto", "The sample value that stands for white.", low=1e-30)
    scale: float | Literal["auto"] = setting("auto", "Working resolution, as a share of the input's.", low=0.01, high=4)


@dataclass(frozen=True)
class OutputSettings:
    """What is written besides labels, overlays and records."""

    save: tuple[Extra, ...] = setting((), "Further outputs.")
    levels: Levels = setting("none", "Which levels of the tree segment-hier writes.")
