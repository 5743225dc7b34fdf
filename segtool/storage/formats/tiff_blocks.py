"""Windows of a TIFF page, put together from its tiles or strips in bounded memory."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.storage.limits import check_decoded

# A strip spans the image, so each window of a row of windows needs the same strips. They are kept once decoded:
# this many rows of them, which is more than a window has, and as many of their columns as fit in this many bytes.
KEPT_ROWS = 2048
KEPT_BYTES = 2**27
LEAST_KEPT_COLUMNS = 2048


def page_reader(name: str, series: Any, index: int) -> Callable[[Window], Array]:
    """Return a reader of (rows, cols, samples) windows. It outlives the open file, and threads may share it."""
    tags = series.keyframe
    if tags.dtype is None or tags.dtype.kind not in "buif" or tags.imagedepth > 1:
        raise InputError(f"{name} holds complex numbers, a volume or an unsupported sample type")
    # ImageJ describes only the first page of a very large stack, and the others follow it.
    page, skipped = (tags, index * tags.nbytes) if series.is_truncated else (series[index], 0)
    if page is None:
        raise InputError(f"{name} is damaged or cut short: a plane is missing")
    path = Path(page.parent.filehandle.path)
    offsets, sizes = np.array(page.dataoffsets, np.uint64), np.array(page.databytecounts, np.uint64)
    end = int(offsets[0]) + skipped + tags.nbytes if tags.is_final else int((offsets + sizes).max())
    if end > path.stat().st_size:
        raise InputError(f"{name} is damaged or cut short: its pixels would end at byte {end}, past its end")
    if tags.is_final and page.is_contiguous:
        dtype = tags.dtype.newbyteorder(page.parent.byteorder)
        return partial(_read_plain, path, int(offsets[0]) + skipped, dtype, tags.shaped)
    return Blocks(name, path, tags, offsets, sizes).read


def _read_plain(path: Path, offset: int, dtype: Any, shaped: tuple[int, ...], window: Window) -> Array:
    """Read from an uncompressed page, which is often one enormous strip."""
    planes, _, rows, cols, samples = shaped
    result = np.empty((window.rows, window.cols, planes, samples), dtype.newbyteorder("="))
    for plane in range(planes):
        start = offset + (plane * rows + window.top) * cols * samples * dtype.itemsize
        result[:, :, plane] = np.memmap(path, dtype, "r", start, (window.rows, cols, samples))[:, window.slices[1]]
    return result.reshape(window.rows, window.cols, -1)


class Blocks:
    """The tiles or strips of a page."""

    def __init__(self, name: str, path: Path, tags: Any, offsets: Array, sizes: Array) -> None:
        self.planes, _, rows, cols, self.samples = tags.shaped
        self.path, self.dtype = path, tags.dtype
        self.rows, self.stored_cols = (tags.tilelength, tags.tilewidth) if tags.is_tiled else (tags.rowsperstrip, cols)
        check_decoded(name, self.rows, self.stored_cols, self.samples * self.dtype.itemsize)
        grid = self.planes, -(-rows // self.rows), -(-cols // self.stored_cols)
        if not len(offsets) == len(sizes) == np.prod(grid, dtype=float):
            raise InputError(f"{name} is damaged: it declares {cols}×{rows} pixels but does not hold them")
        self.offsets, self.sizes = offsets.reshape(grid), sizes.reshape(grid)
        self.decode = _decoder(tags)
        self.fill = tags.nodata
        self.cols = self.stored_cols
        self.block: Callable[[int, int, int], Array] = self._block
        if not tags.is_tiled:
            column_bytes = KEPT_ROWS * self.planes * self.samples * self.dtype.itemsize
            self.cols = min(cols, max(KEPT_BYTES // column_bytes, LEAST_KEPT_COLUMNS))
            self.block = lru_cache(self.planes * (KEPT_ROWS // self.rows + 1))(self._block)

    def read(self, window: Window) -> Array:
        """Return a window as (rows, cols, samples)."""
        result = np.empty((window.rows, window.cols, self.planes, self.samples), self.dtype)
        across, down = _overlaps(window.left, window.cols, self.cols), _overlaps(window.top, window.rows, self.rows)
        for (col, from_cols, to_cols), (row, from_rows, to_rows), plane in product(across, down, range(self.planes)):
            result[to_rows, to_cols, plane] = self.block(plane, row, col)[from_rows, from_cols]
        return result.reshape(window.rows, window.cols, -1)

    def _block(self, plane: int, row: int, col: int) -> Array:
        """Decode a tile, or some columns of a strip."""
        stored_col, left = divmod(col * self.cols, self.stored_cols)
        place = plane, row, stored_col
        if not self.sizes[place]:  # a sparse file leaves out blocks that hold no data
            return np.broadcast_to(np.array(self.fill).astype(self.dtype), (self.rows, self.cols, self.samples))
        with self.path.open("rb", buffering=0) as file:
            file.seek(int(self.offsets[place]))
            data = file.read(int(self.sizes[place]))
        block = self.decode(data, int(np.ravel_multi_index(place, self.offsets.shape)))
        return block if self.cols == self.stored_cols else block[:, left : left + self.cols].copy()


def _decoder(tags: Any) -> Callable[[bytes, int], Array]:
    """Return what turns a block's bytes and number into (rows, cols, samples). tifffile gets two kinds wrong."""
    tables, decode = tags.jpegtables, partial(tags.decode, jpegtables=tags.jpegtables, jpegheader=tags.jpegheader)

    def with_holes(data: bytes, index: int) -> Array:  # LERC keeps its NaNs in a mask
        block, mask = decode(data, index)[0][0], imagecodecs.lerc_decode(data, masks=True)[1]
        return block if mask is None else np.where(mask.reshape(*block.shape[:2], -1), block, np.nan)

    if tags.compression == COMPRESSION.LERC and tags.dtype.kind == "f":
        return with_holes
    if tags.compression == COMPRESSION.JPEG and tags.shaped[0] > 1:  # a plane of an RGB image is itself grey
        return lambda data, _: imagecodecs.jpeg_decode(data, tables=tables)[..., None]
    return lambda data, index: decode(data, index)[0][0]


def _overlaps(start: int, length: int, side: int) -> list[tuple[int, slice, slice]]:
    """Along one axis: each block that a window meets, the part of the block, and its place in the window."""
    overlaps = []
    for block in range(start // side, (start + length - 1) // side + 1):
        first, last = max(start, block * side), min(start + length, (block + 1) * side)
        overlaps.append((block, slice(first - block * side, last - block * side), slice(first - start, last - start)))
    return overlaps
