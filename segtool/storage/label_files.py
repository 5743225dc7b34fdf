"""Reading label maps and ground truth."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.arrays import Array
from segtool.errors import InputError
from segtool.storage.arrays import given_source
from segtool.storage.formats.detection import open_source
from segtool.storage.run_folder import RunFolder
from segtool.storage.source import Source, decoding
from segtool.storage.suffixes import IMAGE_SUFFIXES

LABEL_SUFFIXES = IMAGE_SUFFIXES | {".mat"}
MAX_LABEL_PIXELS = 2**30  # a map is held whole


def find_label_files(folder: Path) -> dict[str, list[Path]]:
    """Return the maps below a folder, or among a run folder's labels, by their paths without extensions."""
    if RunFolder(folder).is_run():
        folder = RunFolder(folder).labels("any", ".png").parent
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.suffix.lower() in LABEL_SUFFIXES and not any(part.startswith(".") for part in name.parts):
            found.setdefault(name.with_suffix("").as_posix(), []).append(path)
    if not found:
        raise InputError(f"{folder} holds no label maps")
    return found


def read_labels(path: Path) -> Array:
    """Return the one (rows, cols) integer map that a file holds."""
    maps = read_truths(path)
    if len(maps) > 1:
        raise InputError(f"{path} holds {len(maps)} label maps, which only a truth may; give the labels first")
    return maps[0]


def read_truths(path: Path) -> list[Array]:
    """Return the maps of a file: one, or in a BSDS .mat file one for each person."""
    if path.suffix.lower() != ".mat":
        return [_classes(open_source(path, None, indices=True))]
    from scipy.io import loadmat

    with decoding(str(path)), path.open("rb") as file:
        maps = [found for name, content in loadmat(file).items() if name[0] != "_" for found in _maps_in(content)]
    if not maps:
        raise InputError(f"{path} holds no label map")
    return [as_labels(str(path), found) for found in maps]


def as_labels(name: str, given: ArrayLike) -> Array:
    """Check that an array is a label map, and return it as (rows, cols) integers."""
    return _classes(given_source(name, given))


def _maps_in(content: Array) -> list[Any]:
    """Search MATLAB's cells and structs."""
    if content.dtype.names:
        return _maps_in(content["Segmentation"]) if "Segmentation" in content.dtype.names else []
    if content.dtype == object:
        return [found for cell in content.flat for found in _maps_in(cell)]
    return [content] if content.ndim == 2 and min(content.shape) > 1 else []


def _classes(source: Source) -> Array:
    if source.rows * source.cols > MAX_LABEL_PIXELS:
        raise InputError(f"{source.name} is {source.cols}×{source.rows}, over the limit of {MAX_LABEL_PIXELS} pixels")
    if source.bands not in (1, 3):
        raise InputError(f"{source.name} has {source.bands} bands; a label map has one, or a colour for each class")
    values = source.read(source.whole).values
    if values.dtype.kind == "f" and not np.all((np.abs(values) < 2**53) & (values == np.rint(values))):
        raise InputError(f"{source.name} is no label map: it has values that are not whole numbers")
    values = values.astype(np.int64) if values.dtype.kind in "bf" else values
    if source.bands == 1 or np.all(values[..., 1:] == values[..., :1]):
        return values[..., 0]
    return values.astype(np.int64) @ ((256 ** min(values.itemsize, 2)) ** np.arange(2, -1, -1))  # 0xRRGGBB
