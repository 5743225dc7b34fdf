"""Images as the pipeline sees them: something of known size from which windows can be read."""

from typing import Protocol

from segtool.data.arrays import Array, Bool
from segtool.frozen import frozen


@frozen
class Window:
    """A rectangle of pixels."""

    top: int
    left: int
    rows: int
    cols: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """Index a (rows, cols, ...) array with these to get the window."""
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.cols)


@frozen
class Tile:
    """Pixels in memory. Nobody writes to them: they may be the caller's own."""

    pixels: Array  # (rows, cols, bands), C order, native uint8, uint16 or float32; anything where not valid
    valid: Bool | None  # (rows, cols); None where every pixel is valid
    white: float  # the sample value that stands for white
    is_rgb: bool  # the three bands are red, green and blue

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.pixels.shape[0], self.pixels.shape[1]


@frozen
class Georeference:
    """Where a raster lies on the ground."""

    crs: str | None  # WKT
    transform: tuple[float, float, float, float, float, float]  # a, b, c, d, e, f, as rasterio orders them


@frozen
class PixelSize:
    """An instrument's calibration, in micrometres."""

    x: float
    y: float
    z: float | None = None  # between the planes of a stack


@frozen
class Stack:
    """How the planes of a file are arranged. They are counted with the last axis changing fastest."""

    axes: str  # "Z", "T" or "TZ"
    shape: tuple[int, ...]  # the length of each of those axes
    seconds_per_frame: float | None = None


@frozen
class RasterInfo:
    """What is known of an image without holding its pixels, after orientation and the choice of bands."""

    name: str  # for messages
    rows: int
    cols: int
    bands: int
    is_rgb: bool
    white: float
    georeference: Georeference | None = None
    notes: tuple[str, ...] = ()
    pixel_size: PixelSize | None = None
    stack: Stack | None = None  # that of which this is one plane, where the stack is taken whole


class Raster(Protocol):
    """An image. Several threads may read it at once, and one that came from a file can be sent to a worker."""

    @property
    def info(self) -> RasterInfo:
        """Its size, bands and place."""

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image."""
