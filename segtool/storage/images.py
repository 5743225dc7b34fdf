"""Image files and arrays as rasters, one for each plane."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.raster import PixelSize, Raster, RasterInfo, Tile, Window
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.settings.run import InputSettings
from segtool.settings.units import parse_pixel_size
from segtool.storage.arrays import file_or_array
from segtool.storage.dependencies import depends_on
from segtool.storage.rasters import Encoding, find_encoding, source_raster
from segtool.storage.source import NoDataError, Reading, Source, StackError, decoding

Given: TypeAlias = Path | ArrayLike
SURVEYED_PLANES = 16  # a stack's one range of values is found from this many, spread over it


def open_planes(path: Path, settings: InputSettings, mask: Path | None) -> "FilePlanes":
    """Open every plane of an image file, or raise an InputError that says why not. `settings.page` keeps only one."""
    origin = Origin(path.absolute(), settings, mask and mask.absolute(), _versions(path, mask))
    planes = read_planes(path, settings, mask)
    return FilePlanes(planes[0].info, len(planes), origin, planes)


def open_raster(path: Path, settings: InputSettings, mask: Path | None) -> "FilePlane":
    """Open an image file that must have one plane."""
    planes = open_planes(path, settings, mask)
    if len(planes) > 1:
        raise StackError(f"{path} is a stack or animation of {len(planes)} planes; choose one with --page")
    return planes.plane(0)


def read_planes(image: Given, settings: InputSettings, mask: Given | None) -> Sequence[Raster]:
    """Return planes for use in this process, where the image and its mask are each a file or an array."""
    planes = SourcePlanes(image, settings, mask)
    return planes if len(planes) > 1 else [planes[0]]


class LazyPlanes(Sequence[Raster]):
    """A sequence whose planes are made when they are asked for."""

    def plane(self, index: int) -> Raster:
        """Return a plane, counted from 0."""
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Raster: ...
    @overload
    def __getitem__(self, index: slice) -> list[Raster]: ...
    def __getitem__(self, index: int | slice) -> Raster | list[Raster]:
        chosen = range(len(self))[index]
        return self.plane(chosen) if isinstance(chosen, int) else [self.plane(one) for one in chosen]


class SourcePlanes(LazyPlanes):
    """The planes of an open file or an array, each with its mask, and all with one range of values."""

    def __init__(self, image: Given, settings: InputSettings, mask: Given | None) -> None:
        self.settings = settings
        self.contents = file_or_array("the image", image, Reading(settings.page, settings.bands))
        self.masks: list[Source] = []
        if mask is not None:
            from segtool.storage.masks import open_masks

            self.masks = open_masks(mask, self.contents, settings.page)
        self.arguments = [given.absolute() if isinstance(given, Path) else given for given in (image, settings, mask)]
        self.encoding = self._find_encoding()

    def __len__(self) -> int:
        return self.contents.count

    def __reduce__(self) -> tuple[Any, ...]:
        return SourcePlanes, tuple(self.arguments)

    def plane(self, index: int) -> Raster:
        """Return a plane, counted from 0. No pixel is read."""
        source, mask = self._sources(index)
        return source_raster(source, self.settings, mask, self.encoding)

    def _sources(self, index: int) -> tuple[Source, Source | None]:
        source = _with_pixel_size(self.contents.plane(index), self.settings.pixel_size)
        return source, self.masks[index % len(self.masks)] if self.masks else None

    def _find_encoding(self) -> Encoding:
        """Survey planes that are spread over the stack, and others if those have no data."""
        step = -(-len(self) // SURVEYED_PLANES)
        *tried_first, last = [range(start, len(self), step) for start in np.roll(range(step), -(step // 2)).tolist()]
        for indices in tried_first:
            with suppress(NoDataError):
                return find_encoding([self._sources(index) for index in indices], self.settings)
        return find_encoding([self._sources(index) for index in last], self.settings)


def _with_pixel_size(source: Source, given: str | None) -> Source:
    """Overrule the file's calibration. It still gives the spacing of the planes, if the user does not."""
    if given is None:
        return source
    x, y, z = parse_pixel_size(given)
    if z is None and source.pixel_size:
        z = source.pixel_size.z
    notes = tuple(note for note in source.notes if "--pixel-size" not in note)
    return replace(source, pixel_size=PixelSize(x, y, z), notes=notes)


@frozen
class Origin:
    """All that is needed to open a file again, in any process."""

    path: Path
    settings: InputSettings
    mask: Path | None
    versions: tuple[tuple[int, int], ...]  # the sizes and times of the image, its mask, and the files they depend on


@frozen
class FilePlane:
    """A plane of a file. Closed or pickled, it holds no pixels, and opens the file when it is read."""

    info: RasterInfo
    origin: Origin
    index: int
    opened: Sequence[Raster] | None = field(default=None, compare=False, repr=False)

    @property
    def closed(self) -> "FilePlane":
        """The same plane, without the open file."""
        return replace(self, opened=None)

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
        return (self.opened or _reopen(self.origin))[self.index].read(window)

    def __reduce__(self) -> tuple[Any, ...]:
        return FilePlane, (self.info, self.origin, self.index)


@frozen
class FilePlanes(LazyPlanes):
    """The planes of a file. Closed or pickled, they take the same small room however many they are."""

    info: RasterInfo  # of each
    length: int
    origin: Origin
    opened: Sequence[Raster] | None = field(default=None, compare=False, repr=False)

    @property
    def closed(self) -> "FilePlanes":
        """The same planes, without the open file."""
        return replace(self, opened=None)

    def plane(self, index: int) -> FilePlane:
        """Return a plane, counted from 0. No pixel is read."""
        return FilePlane(self.info, self.origin, index, self.opened)

    def __len__(self) -> int:
        return self.length

    def __reduce__(self) -> tuple[Any, ...]:
        return FilePlanes, (self.info, self.length, self.origin)


@lru_cache(maxsize=2)
def _reopen(origin: Origin) -> Sequence[Raster]:
    """Only the last two files stay open."""
    if _versions(origin.path, origin.mask) != origin.versions:
        raise InputError(f"{origin.path} or its mask changed while it was being read; run again")
    return read_planes(origin.path, origin.settings, origin.mask)


def _versions(*paths: Path | None) -> tuple[tuple[int, int], ...]:
    versions = []
    for path in filter(None, paths):
        with decoding(str(path)):
            statuses = [file.stat() for file in (path, *depends_on(path))]
        versions += [(status.st_size, status.st_mtime_ns) for status in statuses]
    return tuple(versions)
