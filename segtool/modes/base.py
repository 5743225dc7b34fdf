"""What a mode is given, and what it provides. Sampling, tiles, batches and files know no more of it than this."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from segtool.data.hierarchy import Hierarchy
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import InitialLabels, Method, Model, Parameters, SolverRun
from segtool.data.progress import Progress
from segtool.data.raster import Tile
from segtool.settings.root import Settings


@dataclass(frozen=True)
class Sample:
    """Whole images, or patches of them, at the working resolution. Each has a valid pixel."""

    tiles: tuple[Tile, ...]
    whole: bool  # the one tile is the one image


@dataclass(frozen=True)
class FoundClasses(Generic[Parameters]):
    """What a mode found in a sample. The fields are those of `Model` and `Fit`."""

    parameters: Parameters
    k: int
    hierarchy: Hierarchy | None = None
    runners_up: tuple[int, ...] = ()
    initial: InitialLabels | None = None
    solver_run: SolverRun | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TileContext:
    """What is known of a tile besides its pixels."""

    initial: InitialLabels | None  # cropped to the tile


@dataclass(frozen=True)
class Mode(Generic[Parameters]):
    """One answer to "what is a class?"."""

    parameters: type[Parameters]  # its part of the model file: a frozen dataclass of arrays and plain values
    check: Callable[[Model[Parameters]], None]  # raises ValueError for a stored model that labelling cannot use
    fit: Callable[[Sample, Method, Settings, Progress], FoundClasses[Parameters]]
    label: Callable[[Model[Parameters], Tile, TileContext, RequestedMaps], LabelMaps]
    halo: Callable[[Model[Parameters]], int]  # how many pixels beyond itself a pixel's label depends on
    alignment: Callable[[Model[Parameters]], int]  # a tile's top and left are multiples of this
    whole_images: bool = False  # it takes each image at once, reduced to the size of a small photograph
