"""Windows of a TIFF page, put together from its tiles or strips in bounded memory."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC

from segtool.data.arrays import Array
from segtool.data.raster import Window
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.formats import blocks
from segtool.storage.limits import check_decoded


@frozen
class StoredPage:
    """Where a page's pixels lie. It outlives the open file."""

    name: str
    path: Path
    tags: Any
    offsets: Array
    sizes: Array
    decode: Callable[[bytes, int], Array] | None  # None if it is uncompressed and in one piece

    @classmethod
    def of(cls, name: str, series: Any, index: int) -> "StoredPage":
        """Find a page of a series, and check that the file holds all of it."""
        tags = series.keyframe
        if tags.dtype is None or tags.dtype.kind not in "buif" or tags.imagedepth > 1:
            raise InputError(f"{name} holds complex numbers, tiles with depth or an unsupported sample type")
        # ImageJ describes only the first page of a very large stack, and the others follow it.
        page, skipped = (tags, index * tags.nbytes) if series.is_truncated else (series[index], 0)
        if page is None:
            raise InputError(f"{name} is damaged or cut short: a plane is missing")
        path = Path(page.parent.filehandle.path)
        offsets, sizes = np.array(page.dataoffsets, np.uint64) + skipped, np.array(page.databytecounts, np.uint64)
        end = int(offsets[0]) + tags.nbytes if tags.is_final else int((offsets + sizes).max())
        if end > path.stat().st_size:
            raise InputError(f"{name} is damaged or cut short: its pixels would end at byte {end}, past its end")
        return cls(name, path, tags, offsets, sizes, None if tags.is_final and page.is_contiguous else _decoder(tags))

    def reader(self, fill: float) -> Callable[[Window], Array]:
        """Return a reader of (rows, cols, samples) windows, which threads may share. Absent blocks hold `fill`."""
        if self.decode is None:
            dtype = self.tags.dtype.newbyteorder(self.tags.parent.byteorder)
            return partial(_read_plain, self.path, int(self.offsets[0]), dtype, self.tags.shaped)
        return Blocks(self, self.decode, fill).read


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

    def __init__(self, page: StoredPage, decode: Callable[[bytes, int], Array], fill: float) -> None:
        name, tags, offsets, sizes = page.name, page.tags, page.offsets, page.sizes
        self.planes, _, rows, cols, self.samples = tags.shaped
        self.path, self.dtype = page.path, tags.dtype
        self.rows, self.stored_cols = (tags.tilelength, tags.tilewidth) if tags.is_tiled else (tags.rowsperstrip, cols)
        check_decoded(name, self.rows, self.stored_cols, self.samples * self.dtype.itemsize)
        grid = self.planes, -(-rows // self.rows), -(-cols // self.stored_cols)
        if not len(offsets) == len(sizes) == np.prod(grid, dtype=float):
            raise InputError(f"{name} is damaged: it declares {cols}×{rows} pixels but does not hold them")
        self.offsets, self.sizes = offsets.reshape(grid), sizes.reshape(grid)
        self.decode, self.fill = decode, fill
        self.cols = self.stored_cols
        self.block: Callable[[int, int, int], Array] = self._block
        if not tags.is_tiled:
            pixel_bytes = self.planes * self.samples * self.dtype.itemsize
            self.cols = min(cols, blocks.kept_columns(pixel_bytes))
            kept_rows = blocks.kept_rows(self.cols * pixel_bytes)
            self.block = lru_cache(self.planes * (kept_rows // self.rows + 1))(self._block)

    def read(self, window: Window) -> Array:
        """Return a window as (rows, cols, samples)."""
        result = np.empty((window.rows, window.cols, self.planes, self.samples), self.dtype)
        across = blocks.overlaps(window.left, window.cols, self.cols)
        down = blocks.overlaps(window.top, window.rows, self.rows)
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
    """Return what turns a block's bytes and number into (rows, cols, samples). tifffile gets some kinds wrong."""
    tables, decode = tags.jpegtables, partial(tags.decode, jpegtables=tags.jpegtables, jpegheader=tags.jpegheader)
    planes, samples = tags.shaped[0], tags.shaped[-1]
    if tags.compression == COMPRESSION.LERC:
        return lambda data, _: _lerc_block(data, samples)
    if tags.compression == COMPRESSION.JPEG and planes > 1:  # a plane of an RGB image is itself grey
        return lambda data, _: imagecodecs.jpeg_decode(data, tables=tables)[..., None]
    if tags.compression == COMPRESSION.JPEG and tags.photometric == PHOTOMETRIC.MINISBLACK and samples == 3:
        # Three bands that are no colours must not be converted from YCbCr.
        return lambda data, _: imagecodecs.jpeg_decode(data, tables=tables, colorspace="RGB", outcolorspace="RGB")
    return lambda data, index: decode(data, index)[0][0]


def _lerc_block(data: bytes, samples: int) -> Array:
    """LERC keeps NaNs, and an alpha band that is only ever clear or opaque, in a mask."""
    block, mask = imagecodecs.lerc_decode(data, masks=True)
    if mask is not None and mask.ndim == 3:  # a mask for each sample
        block, mask = np.moveaxis(block, 0, 2), np.moveaxis(mask, 0, 2)
    block = np.atleast_3d(block)
    present = np.ones((*block.shape[:2], 1), bool) if mask is None else np.atleast_3d(mask)
    if block.shape[2] < samples:
        return np.concatenate([block * present, present * np.uint8(255)], axis=2)
    return np.where(present, block, np.nan) if block.dtype.kind == "f" else block
