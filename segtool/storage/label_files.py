"""Reading label maps and ground truth."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.arrays import Array, Bool
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.arrays import file_or_array
from segtool.storage.grids import on_grid_of
from segtool.storage.run_folder import RunFolder
from segtool.storage.soft_maps import TONE_TOLERANCE, bright_tone, brightest_band, is_soft, thresholded
from segtool.storage.source import Contents, Reading, Source, both_valid, decoding, in_any_band, windows_of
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


@frozen
class Pair:
    """A label map and its truths, all (rows, cols) integers, or (planes, rows, cols) for a stack."""

    name: str  # of the labels
    labels: Array  # 0 where their file has no data
    truths: list[Array]  # on the labels' grid
    known: list[Bool | None]  # for each truth, where it has data; None for everywhere
    notes: tuple[str, ...]


@frozen
class ClassMap:
    """A map in memory."""

    values: Array
    known: Bool | None
    notes: tuple[str, ...]


def read_pair(labels: Path | ArrayLike, truth: Path | ArrayLike) -> Pair:
    """Read labels and their truth, each a file or an array. A list of arrays is several truths."""
    contents = _only_map("the label map", labels)
    grid, found = contents.plane(0), _class_map(contents)
    several = isinstance(truth, list | tuple) and truth and getattr(truth[0], "ndim", 0) >= 2
    given: Any = truth if several else [truth]
    truths = []
    for one in (opened for each in given for opened in _open_maps("the truth", each)):
        truths.append(_class_map(one, grid, drawn=isinstance(truth, Path)))
        if truths[-1].values.shape != found.values.shape:
            sizes = ["×".join(map(str, side.values.shape[::-1])) for side in (found, truths[-1])]
            raise InputError(
                f"{grid.name} is {sizes[0]} but {one.plane(0).name} is {sizes[1]}; they must have one size"
            )
    notes = tuple(dict.fromkeys(note for side in (found, *truths) for note in side.notes))
    if any(one.known is not None for one in truths):
        notes += ("The pixels where the truth has no data were left out.",)
    return Pair(grid.name, found.values, [one.values for one in truths], [one.known for one in truths], notes)


def read_labels(path: Path) -> Array:
    """Return the one integer map that a file holds, with 0 where it has no data."""
    return _class_map(_only_map("the label map", path)).values


def read_truths(path: Path) -> list[Array]:
    """Return the maps of a file: one, or in a BSDS .mat file one for each person."""
    return [_class_map(contents, drawn=True).values for contents in _open_maps("the truth", path)]


def _only_map(name: str, given: Path | ArrayLike) -> Contents:
    maps = _open_maps(name, given)
    if len(maps) > 1:
        raise InputError(f"{given!s} holds {len(maps)} label maps, which only a truth may; give the labels first")
    return maps[0]


def _open_maps(name: str, given: Path | ArrayLike) -> list[Contents]:
    if not isinstance(given, Path) or given.suffix.lower() != ".mat":
        return [file_or_array(name, given, Reading(indices=True))]
    from scipy.io import loadmat

    with decoding(str(given)), given.open("rb") as file:
        maps = [found for key, content in loadmat(file).items() if key[0] != "_" for found in _maps_in(content)]
    if not maps:
        raise InputError(f"{given} holds no label map")
    largest = max(found.size for found in maps)  # a colour map or a table may be saved with them
    return [file_or_array(str(given), found, Reading(indices=True)) for found in maps if found.size == largest]


def _maps_in(content: Array) -> list[Any]:
    """Search MATLAB's cells and structs."""
    if content.dtype.names:
        return _maps_in(content["Segmentation"]) if "Segmentation" in content.dtype.names else []
    if content.dtype == object:
        return [found for cell in content.flat for found in _maps_in(cell)]
    return [content] if content.ndim == 2 and min(content.shape) > 1 else []


def _class_map(contents: Contents, grid: Source | None = None, *, drawn: bool = False) -> ClassMap:
    """Read every plane, on another grid if one is given. A map that was `drawn` may have soft edges."""
    planes = []
    for index in range(contents.count):
        source = contents.plane(index)
        placed = on_grid_of(grid, source) if grid else source
        if contents.count * placed.rows * placed.cols > MAX_LABEL_PIXELS:
            raise InputError(f"{source.name} is over the limit of {MAX_LABEL_PIXELS} pixels for a map that is scored")
        if source.bands not in (1, 3):
            raise InputError(f"{source.name} has {source.bands} bands; a label map has one, or a colour for each class")
        planes.append(_classes(_sharpened(placed) if drawn or placed.lossy else placed))
    if len(planes) == 1:
        return planes[0]
    known = None
    if any(plane.known is not None for plane in planes):
        known = np.stack([np.ones(one.values.shape, bool) if one.known is None else one.known for one in planes])
    notes = tuple(dict.fromkeys(note for plane in planes for note in plane.notes))
    return ClassMap(np.stack([plane.values for plane in planes]), known, notes)


def _sharpened(source: Source) -> Source:
    """Restore a blurred map of two tones. With more, the classes at each edge would be a guess."""
    samples = source.read(source.whole)
    source = replace(source, read=windows_of(samples))
    if not any(is_soft(band, source.lossy) for band in np.moveaxis(samples.values, 2, 0)):
        return source
    tone = bright_tone(brightest_band(samples.values))
    if tone is None or np.ptp(samples.values, axis=2).max() > TONE_TOLERANCE * tone:  # or it has colours
        cause = "has lossy compression" if source.lossy else "has soft edges"
        raise InputError(
            f"{source.name} {cause}, so its many values are no classes; "
            "save it as PNG, with one value for each class and without smoothing"
        )
    return thresholded(source, tone)


def _classes(source: Source) -> ClassMap:
    samples = source.read(source.whole)
    values, known = samples.values, samples.valid
    if values.dtype.kind == "f":
        known = both_valid(known, ~in_any_band(np.isnan(values)))
    if known is not None:
        values, known = np.where(known[..., None], values, values.dtype.type(0)), None if known.all() else known
    if values.dtype.kind == "f" and not np.all((np.abs(values) < 2**53) & (values == np.rint(values))):
        raise InputError(f"{source.name} is no label map: it has values that are not whole numbers")
    values = values.astype(np.int64) if values.dtype.kind in "bf" else values
    if source.bands == 1 or np.all(values[..., 1:] == values[..., :1]):
        return ClassMap(values[..., 0], known, source.notes)
    colours = values.astype(np.int64) @ ((256 ** min(values.itemsize, 2)) ** np.arange(2, -1, -1))  # 0xRRGGBB
    return ClassMap(colours, known, source.notes)
