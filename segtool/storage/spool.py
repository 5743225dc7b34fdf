"""Label maps put aside, so that an image of any size can be gone through several times."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np

from segtool.data.arrays import UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Window
from segtool.storage.atomic import writing

STRIP_ROWS = 256
KEPT_IN_MEMORY = 2**25  # bytes, compressed; the rest goes to a temporary file that has no name

Tiles: TypeAlias = Iterable[tuple[Window, LabelMaps]]
Strips: TypeAlias = Iterable[LabelMaps]  # of whole rows from the top down; they can be gone through again and again


@contextmanager
def spooled(tiles: Tiles, rows: int, cols: int) -> Iterator[Strips]:
    """Take tiles in any order, and give them back as strips. A tile that is the whole image is itself the one strip."""
    tiles = iter(tiles)
    first = next(tiles)
    if first[0] == Window(0, 0, rows, cols):
        yield [first[1], *(maps for _, maps in tiles)]
    else:
        with spooled_planes([chain([first], tiles)], rows, cols) as (strips,):
            yield strips


@contextmanager
def spooled_planes(planes: Iterable[Tiles], rows: int, cols: int) -> Iterator[list[Strips]]:
    """Take the tiles of one plane after another, and give back the strips of each."""
    import tempfile

    with tempfile.SpooledTemporaryFile(KEPT_IN_MEMORY) as file:
        spools: list[Strips] = []
        for tiles in planes:
            spools.append(spool := _Spool(file, rows, cols))
            for window, maps in tiles:
                with writing(Path(tempfile.gettempdir())):
                    spool.add(window, maps)
        yield spools


class _Spool:
    def __init__(self, file: IO[bytes], rows: int, cols: int) -> None:
        self._file, self._rows, self._cols = file, rows, cols
        self._names: tuple[str, ...] = ()
        self._parts: dict[int, list[tuple[Window, int, int]]] = {}  # by a strip's top: place in it, offset, length

    def add(self, window: Window, maps: LabelMaps) -> None:
        from imagecodecs import zstd_encode

        self._names, bottom = tuple(maps.present), window.top + window.rows
        for top in range(window.top - window.top % STRIP_ROWS, bottom, STRIP_ROWS):
            first, last = max(top, window.top), min(top + STRIP_ROWS, bottom)
            planes = np.stack([plane[first - window.top : last - window.top] for plane in maps.present.values()])
            place = Window(first - top, window.left, last - first, window.cols)
            offset = self._file.tell()
            self._parts.setdefault(top, []).append(
                (place, offset, self._file.write(zstd_encode(planes.tobytes(), level=1)))
            )
        self._file.flush()

    def __iter__(self) -> Iterator[LabelMaps]:
        for top in range(0, self._rows, STRIP_ROWS):
            yield LabelMaps(**dict(zip(self._names, self._read(top), strict=True)))

    def _read(self, top: int) -> UInt8:
        from imagecodecs import zstd_decode

        planes = np.empty((len(self._names), min(STRIP_ROWS, self._rows - top), self._cols), np.uint8)
        for place, offset, length in self._parts[top]:
            self._file.seek(offset)
            part = np.frombuffer(zstd_decode(self._file.read(length)), np.uint8)
            planes[:, *place.slices] = part.reshape(-1, place.rows, place.cols)
        return planes
