"""What a mode is given, and what it provides. Sampling, tiles, batches and files know no more of it than this."""

from collections.abc import Callable, Sequence
from typing import Any, Generic

from segtool.data.arrays import Float64, UInt8
from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import InitialLabels, Method, Model, Parameters, SolverRun
from segtool.data.progress import Progress
from segtool.data.raster import Tile, Window
from segtool.frozen import frozen
from segtool.settings.root import Settings


@frozen
class Place:
    """Where a tile lies, at the working resolution."""

    window: Window
    image_shape: tuple[int, int]
    image: int = 0  # which image of a sample


@frozen
class Sample:
    """Whole images, or patches of them, at the working resolution. Each has a valid pixel."""

    tiles: Sequence[Tile]  # with strokes they are read when asked for, and one may lack valid pixels
    whole: bool  # the one tile is the one image
    places: tuple[Place, ...] = ()  # with strokes: one for each tile
    strokes: tuple[UInt8, ...] = ()  # likewise: (rows, cols) of classes 1..k, with 0 where nothing is painted
    features: Any = None  # those of an earlier fit to the same one image, as in `InitialLabels`


@frozen
class FoundClasses(Generic[Parameters]):
    """What a mode found in a sample. The fields are those of `Model` and `Fit`."""

    parameters: Parameters
    k: int
    hierarchy: Hierarchy | None = None
    runners_up: tuple[int, ...] = ()
    initial: InitialLabels | None = None
    solver_run: SolverRun | None = None
    confusions: Float64 | None = None
    notes: tuple[str, ...] = ()


@frozen
class TileContext:
    """What is known of a tile besides its pixels."""

    place: Place
    initial: InitialLabels | None = None  # cropped to the tile
    strokes: UInt8 | None = None  # as in `Sample`; None only if the whole image has none


@frozen
class Mode(Generic[Parameters]):
    """One answer to "what is a class?"."""

    parameters: type[Parameters]  # its part of the model file: a frozen dataclass of arrays and plain values
    check: Callable[[Model[Parameters]], None]  # raises ValueError for a stored model that labelling cannot use
    fit: Callable[[Sample, Method, Settings, Progress], FoundClasses[Parameters]]
    label: Callable[[Model[Parameters], Tile, TileContext, RequestedMaps], LabelMaps]
    halo: Callable[[Model[Parameters]], int]  # how many pixels beyond itself a pixel's label depends on
    alignment: Callable[[Model[Parameters]], int]  # a tile's top and left are multiples of this
    whole_images: bool = False  # it takes each image at once, reduced to the size of a small photograph
