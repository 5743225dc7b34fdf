"""Image files as rasters."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.errors import InputError
from segtool.settings.run import InputSettings
from segtool.storage.arrays import given_source
from segtool.storage.formats.detection import open_source
from segtool.storage.limits import check_declared
from segtool.storage.rasters import source_raster
from segtool.storage.source import Source, StackError, choose_plane, decoding


@dataclass(frozen=True)
class ClosedImage:
    """A raster that holds no pixels, and opens its file when it is read. Only the last two stay open."""

    info: RasterInfo
    path: Path
    settings: InputSettings
    mask: Path | None
    versions: tuple[tuple[int, int], ...]  # of the image and its mask

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        return _reopen(self).read(window)


@dataclass(frozen=True)
class OpenImage:
    """A raster that holds its pixels, unless they are read by windows. It is pickled as a `ClosedImage`."""

    info: RasterInfo
    raster: Raster
    closed: ClosedImage

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        return self.raster.read(window)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClosedImage, tuple(vars(self.closed).values())


def open_raster(path: Path, settings: InputSettings, mask: Path | None) -> OpenImage:
    """Open an image of any supported format, whatever its name, or raise an InputError that says why not."""
    versions = _versions(path, mask)
    raster = read_raster(path, settings, mask)
    return OpenImage(
        raster.info, raster, ClosedImage(raster.info, path.absolute(), settings, mask and mask.absolute(), versions)
    )


def read_raster(image: Path | ArrayLike, settings: InputSettings, mask: Path | ArrayLike | None) -> Raster:
    """Return a raster for use in this process, where the image and its mask are each a file or an array."""
    if isinstance(image, Path):
        source = open_source(image, settings.page, indices=False)
        check_declared(source.name, source.rows, source.cols, image.stat().st_size)
    else:
        source = given_source("the image", image)
        choose_plane(source.name, 1, settings.page)
    if mask is None:
        return source_raster(source, settings, None)
    marks = _open_mask(mask, settings.page) if isinstance(mask, Path) else given_source("the mask", mask)
    return source_raster(source, settings, marks)


def _open_mask(path: Path, page: int | None) -> Source:
    """One plane serves every page of a stack, and a stack of masks has one for each."""
    try:
        return open_source(path, None, indices=True)
    except StackError:
        return open_source(path, page, indices=True)


@lru_cache(maxsize=2)
def _reopen(image: ClosedImage) -> Raster:
    if _versions(image.path, image.mask) != image.versions:
        raise InputError(f"{image.info.name} or its mask changed while it was being read; run again")
    return read_raster(image.path, image.settings, image.mask)


def _versions(*paths: Path | None) -> tuple[tuple[int, int], ...]:
    versions = []
    for path in filter(None, paths):
        with decoding(str(path)):
            status = path.stat()
        versions.append((status.st_size, status.st_mtime_ns))
    return tuple(versions)
