"""The modes. Each is a package with one answer to "what is a class?", and is imported when it is first used."""

from pathlib import Path
from typing import Any

from segtool.data.model import Model
from segtool.modes.base import Mode
from segtool.storage.model_file import read_model


def mode_named(name: str) -> Mode[Any]:
    """Return a mode, or raise KeyError."""
    if name == "textures":
        from segtool.modes.textures import TEXTURES

        return TEXTURES
    if name == "objects":
        from segtool.modes.objects import OBJECTS

        return OBJECTS
    if name == "phases":
        from segtool.modes.phases import PHASES

        return PHASES
    if name == "guided":
        from segtool.modes.guided import GUIDED

        return GUIDED
    raise KeyError(f"the mode {name}")


def load_model(path: Path) -> Model[Any]:
    """Read and check a model of any mode."""
    return read_model(path, mode_named)
