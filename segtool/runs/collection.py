"""The work of the fit command: one model for many files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from segtool.data.model import Method
from segtool.data.progress import Mapper, Progress
from segtool.data.raster import Raster
from segtool.engine.fitting import fit_model
from segtool.errors import InputError
from segtool.parallel.threads import single_threaded
from segtool.settings.root import Settings
from segtool.storage.images import open_raster
from segtool.storage.inputs import Input
from segtool.storage.model_file import save_model


@dataclass(frozen=True)
class Fitted:
    """What is told of a fit."""

    k: int
    runners_up: tuple[int, ...]
    notes: tuple[str, ...]


def inspect_image(image: Input, mapper: Mapper, progress: Progress, settings: Settings) -> Raster:
    """Check that a file can be read, and return a raster that holds none of its pixels."""
    if image.problem is not None:
        raise InputError(image.problem)
    with single_threaded():
        return open_raster(image.path, settings.input, image.mask).closed


def fit_and_save(
    rasters: Sequence[Raster], mapper: Mapper, progress: Progress, method: Method, settings: Settings, path: Path
) -> Fitted:
    """Fit a model and write its file."""
    with single_threaded():
        fit = fit_model(rasters, method, settings, progress)
    save_model(fit.model, path)
    return Fitted(fit.model.k, fit.model.runners_up, fit.notes)
