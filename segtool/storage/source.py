"""What every format's reader returns: planes of samples, in their own type and range, readable by windows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import Georeference, PixelSize, Stack, Window
from segtool.errors import InputError, SegtoolError
from segtool.frozen import frozen
from segtool.storage.formats.quiet import quietly

HELD_BYTES = 2**26  # a smaller plane is decoded once, and not window by window

# EXIF and TIFF orientations: whether to transpose, and then the steps along rows and columns.
ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


class StackError(InputError):
    """A file has several planes, and none was chosen."""


class NoDataError(InputError):
    """No pixel of an image is valid."""


@frozen
class Reading:
    """What a reader is asked for."""

    page: int | None = None  # one plane, from 1; None for all
    bands: tuple[int, ...] = ()  # those in use, from 1; all are read, but a void in another one spoils no pixel
    indices: bool = False  # the file is a map of classes: give its stored values, and not its colours


@frozen
class Samples:
    """The content of a window."""

    values: Array  # (rows, cols, bands), of any real type and layout; alpha is no band
    valid: Bool | None = None  # (rows, cols)

    def view(self, through: Callable[[Array], Array]) -> "Samples":
        """Crop or turn both arrays alike."""
        return Samples(through(self.values), None if self.valid is None else through(self.valid))


@frozen
class Source:
    """One plane of a file or an array, with what its format says about it."""

    name: str
    rows: int
    cols: int
    bands: int
    read: Callable[[Window], Samples]
    starts_with_rgb: bool
    white: float | None = None  # where the format states one
    georeference: Georeference | None = None
    notes: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    stack: Stack | None = None
    lossy: bool = False  # its compression changes values

    @property
    def whole(self) -> Window:
        """The window that holds every pixel."""
        return Window(0, 0, self.rows, self.cols)


@frozen
class Contents:
    """The planes that were asked of a file or an array. They differ in nothing but their pixels."""

    count: int
    plane: Callable[[int], Source]  # from 0; it reads no pixel

    @classmethod
    def of(cls, source: Source) -> "Contents":
        """Return the contents of an ordinary image."""
        return cls(1, [source].__getitem__)

    def only(self) -> Source:
        """Return the one plane. A stack is never taken for its first plane unasked."""
        first = self.plane(0)
        if self.count > 1:
            raise StackError(f"{first.name} is a stack or animation of {self.count} planes; choose one with --page")
        return first


def opened_on_demand(count: int, open_plane: Callable[[int], Source]) -> Contents:
    """Return planes that are opened when they are read. Only the last two stay in memory."""
    opened = lru_cache(2)(open_plane)
    if count == 1:
        return Contents.of(opened(0))
    like = replace(opened(0), read=lambda window: opened(0).read(window))
    return Contents(count, lambda index: replace(like, read=lambda window: opened(index).read(window)))


def held_if_small(source: Source, pixel_bytes: int) -> Source:
    """Decode a plane now if it is small enough to keep."""
    if source.rows * source.cols * pixel_bytes > HELD_BYTES:
        return source
    return replace(source, read=windows_of(source.read(source.whole)))


def noted(source: Source, *notes: str) -> Source:
    """Add to what the user is told about a source."""
    return replace(source, notes=source.notes + notes)


def windows_of(samples: Samples) -> Callable[[Window], Samples]:
    """Return a reader of samples that are already in memory."""
    return partial(_window_of, samples)  # not a closure, so that a result that keeps its image can be pickled


def _window_of(samples: Samples, window: Window) -> Samples:
    return samples.view(lambda array: array[window.slices])


def array_source(name: str, array: Array, valid: Bool | None = None) -> Source:
    """Wrap a (rows, cols) or (rows, cols, bands) array, without copying it."""
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} holds values of type {array.dtype}; an image holds real numbers")
    if array.ndim not in (2, 3) or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; an image is (rows, cols) or (rows, cols, bands), not empty")
    values = np.atleast_3d(array)
    rows, cols, bands = values.shape
    return Source(name, rows, cols, bands, windows_of(Samples(values, valid)), starts_with_rgb=bands in (3, 4))


def upright(source: Source, orientation: int) -> Source:
    """Turn a source as its orientation tag says. Viewers ignore a value that means nothing, and so does this."""
    if orientation not in ORIENTATIONS or source.georeference:  # a transform refers to the stored pixels
        return source
    rows, cols, size = source.rows, source.cols, source.pixel_size
    if ORIENTATIONS[orientation][0]:
        rows, cols, size = cols, rows, size and replace(size, x=size.y, y=size.x)
    read = partial(_turned_window, source, orientation, rows, cols)
    return replace(source, rows=rows, cols=cols, read=read, pixel_size=size)


def _turned_window(source: Source, orientation: int, rows: int, cols: int, window: Window) -> Samples:
    transposed, down, across = ORIENTATIONS[orientation]
    top = window.top if down > 0 else rows - window.top - window.rows
    left = window.left if across > 0 else cols - window.left - window.cols
    if transposed:
        samples = source.read(Window(left, top, window.cols, window.rows)).view(lambda array: array.swapaxes(0, 1))
    else:
        samples = source.read(Window(top, left, window.rows, window.cols))
    return samples.view(lambda array: array[::down, ::across])


def both_valid(first: Bool | None, second: Bool | None) -> Bool | None:
    """Combine two validity masks, where None stands for all valid."""
    if first is None or second is None:
        return second if first is None else first
    return first & second


def in_any_band(flags: Bool) -> Bool:
    """Reduce (rows, cols, bands) flags to (rows, cols). NumPy would be slow along so short a last axis."""
    return np.logical_or.reduce(np.ascontiguousarray(np.moveaxis(flags, 2, 0)))


def chosen_planes(name: str, count: int, page: int | None) -> range:
    """Return the indices, from 0, of the planes to read: all of them, or that of one page."""
    if page is not None and page > count:
        raise InputError(f"{name} has no page {page}; it has {count}")
    return range(count) if page is None else range(page - 1, page)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Report whatever a decoder raises, and they raise all sorts, as one line about the file."""
    try:
        with quietly():
            yield
    except SegtoolError:
        raise
    except MemoryError as error:
        raise InputError(f"{name} does not fit in memory; save it as a tiled TIFF") from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{name} cannot be read: {error.strerror}") from error
        cause = " ".join(str(error.__cause__ or error).split()) or type(error).__name__
        raise InputError(f"{name} is damaged, cut short or of an unsupported kind ({cause})") from error
