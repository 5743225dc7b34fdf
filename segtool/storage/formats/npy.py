"""NumPy's .npy files, read by windows and never unpickled."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.storage.formats.array_axes import array_contents, find_axes
from segtool.storage.limits import check_declared
from segtool.storage.source import Contents, Reading, Samples, decoding


def open_npy(path: Path, reading: Reading) -> Contents:
    """Open an array that is laid out as the Python functions take it."""
    axes = find_axes(str(path), _load(path), reading)
    mapped = partial(_mapped, str(path), path.absolute(), axes, reading)
    contents = mapped()
    first = replace(contents.plane(0), read=partial(_read, mapped, 0))
    check_declared(first.name, first.rows, first.cols, path.stat().st_size, contents.count)
    return Contents(contents.count, lambda index: replace(first, read=partial(_read, mapped, index)))


def _load(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _mapped(name: str, path: Path, axes: str, reading: Reading) -> Contents:
    with decoding(name):
        return array_contents(name, _load(path), axes, None, reading)


def _read(mapped: Callable[[], Contents], index: int, window: Window) -> Samples:
    return mapped().plane(index).read(window).view(np.array)  # mapped anew, so that what was read leaves memory
