"""Segment images by colour and texture, with no training data."""

from typing import TYPE_CHECKING, Any

from segtool.errors import InputError, ModelError, OutputError, SegtoolError, SettingsError
from segtool.version import VERSION as __version__

if TYPE_CHECKING:
    from segtool.api.functions import (
        extract_features,
        fit,
        load_model,
        score,
        segment_hier,
        segment_pdc,
        validate,
    )
    from segtool.api.guided import Guide, save_strokes, segment_guided
    from segtool.api.results import Model, Segmentation

__all__ = [
    "Guide",
    "InputError",
    "Model",
    "ModelError",
    "OutputError",
    "Segmentation",
    "SegtoolError",
    "SettingsError",
    "__version__",
    "extract_features",
    "fit",
    "load_model",
    "save_strokes",
    "score",
    "segment_guided",
    "segment_hier",
    "segment_pdc",
    "validate",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command starts without numpy."""
    if name not in __all__:
        raise AttributeError(f"module 'segtool' has no attribute {name!r}")
    from segtool.api import functions, guided

    return getattr(guided if name in ("Guide", "save_strokes", "segment_guided") else functions, name)


def __dir__() -> list[str]:
    return __all__
