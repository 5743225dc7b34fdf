"""NumPy's .npy files, read by windows and never unpickled."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from segtool.data.raster import Window
from segtool.storage.source import Samples, Source, array_source, choose_plane, decoding


def open_npy(path: Path, page: int | None) -> Source:
    """Open an array that is laid out as the Python API takes it."""

    def mapped() -> Source:
        with decoding(str(path)):
            return array_source(str(path), np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)))

    def read(window: Window) -> Samples:
        return mapped().read(window).view(np.array)  # mapped anew, so that what was read leaves memory

    choose_plane(str(path), 1, page)
    return replace(mapped(), read=read)
