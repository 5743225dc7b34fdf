"""From what callers pass to settings and rasters."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.raster import Raster
from segtool.errors import InputError, SettingsError
from segtool.parallel.resources import fitting_memory, usable_cores
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.storage.images import open_planes, read_planes
from segtool.storage.inputs import find_inputs

File: TypeAlias = str | PathLike[str]
Image: TypeAlias = File | ArrayLike
Config: TypeAlias = File | Mapping[str, Any] | Settings | None
K: TypeAlias = int | Literal["auto"] | None
Scale: TypeAlias = float | Literal["auto"] | None
Names: TypeAlias = Mapping[int, str] | None

SETTING_OF_KEYWORD = {
    "max_k": "hier.max_k",
    "scale": "input.scale",
    "min_size": "refine.min_size",
    "names": "output.names",
}


def resolve(config: Config, base: Settings | None = None, **keywords: Any) -> Settings:
    """Return `base` or the defaults, changed by a config and then by the keywords that are not None."""
    settings = base or Settings()
    if isinstance(config, Settings):
        settings = config
    elif isinstance(config, Mapping):
        settings = changed(settings, config)
    elif isinstance(config, str | PathLike):
        from segtool.storage.config import read_config

        settings = read_config(config if isinstance(config, str) else Path(config), settings)
    elif config is not None:
        raise SettingsError(f"config: expected a preset's name, a file or a mapping, not {type(config).__name__}")
    if isinstance(names := keywords.get("names"), Mapping):
        keywords["names"] = [f"{label}={name}" for label, name in names.items()]
    given = {SETTING_OF_KEYWORD.get(key, key): value for key, value in keywords.items() if value is not None}
    return changed(settings, given)


def checked_jobs(jobs: int | None) -> int | None:
    """Return `jobs`, or refuse it before any work is done."""
    if jobs is not None and not (isinstance(jobs, int | np.integer) and jobs >= 1):
        raise SettingsError(f"jobs: expected a whole number from 1 up, not {jobs!r}")
    return jobs


def cores(jobs: int | None) -> int:
    """Return how many cores a call may use."""
    return min(jobs, usable_cores()) if jobs else fitting_memory(usable_cores())


def path_or_array(given: Any) -> Any:
    """Make a Path of whatever names a file."""
    return Path(given) if isinstance(given, str | PathLike) else given


def planes_of(image: Image, mask: Image | None, settings: Settings) -> Sequence[Raster]:
    """Return an image's one plane, or those of a stack."""
    return read_planes(path_or_array(image), settings.input, path_or_array(mask))


def kept_planes(image: Image, mask: Image | None, settings: Settings) -> Sequence[Raster]:
    """Return planes that a result may read later, when the caller has reused its arrays."""

    def own(given: Any) -> Any:
        return given.copy() if isinstance(given, np.ndarray) and not isinstance(given, np.memmap) else given

    return planes_of(own(image), own(mask), settings)


def closed_planes(image: Image, mask: Image | None, settings: Settings) -> Sequence[Raster]:
    """Return planes that hold no pixels of their own, if they can be read again from files."""
    if isinstance(image, str | PathLike) and isinstance(mask, str | PathLike | None):
        return open_planes(Path(image), settings.input, path_or_array(mask)).closed
    return planes_of(image, mask, settings)


def with_masks(images: Any, mask: Any) -> list[tuple[Image, Image | None]]:
    """Return each of the images that `fit` was given, with its mask."""
    if isinstance(images, str | PathLike):
        mask_file = Path(mask) if isinstance(mask, str | PathLike) else None
        found = find_inputs([str(Path(images))], mask_file, names_matter=False).inputs
        for problem in filter(None, (one.problem for one in found)):
            raise InputError(problem)
        images, mask = [one.path for one in found], [one.mask for one in found] if mask_file else mask
    several = isinstance(images, Iterable) and getattr(images, "ndim", 4) == 4
    images = list(images) if several else [images]
    masks = mask if isinstance(mask, list | tuple) else [mask] * len(images)
    if len(masks) != len(images):
        raise InputError(f"there are {len(images)} images but {len(masks)} masks; give one for all, or one for each")
    return list(zip(images, masks, strict=True))
