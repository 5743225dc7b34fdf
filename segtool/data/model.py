"""What fitting learns, and labelling needs."""

from dataclasses import replace
from typing import Any, Generic, Literal, TypeAlias, TypeVar

import numpy as np

from segtool.data.arrays import Float32, Float64, UInt8
from segtool.data.hierarchy import Hierarchy
from segtool.data.legend import Legend
from segtool.data.light import Light, Lighting
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution
from segtool.frozen import frozen
from segtool.settings.root import Settings

Method: TypeAlias = Literal["pdc", "hier", "guided"]
Parameters = TypeVar("Parameters")


@frozen
class BandScaling:
    """How samples, once divided by their white level, become the planes that are filtered."""

    is_rgb: bool
    is_grey: bool  # RGB whose bands were equal, and are taken as one
    steps: Float32  # (bands,): samples are rounded to multiples of these, so that bit depths agree


@frozen
class Discriminant:
    """A score per class that is linear in a histogram, so that it scores a site and a pixel alike."""

    table: Float32  # (classes, channels, bins)
    offsets: Float32  # (classes,)


@frozen
class Model(Generic[Parameters]):
    """A set of classes, with everything that is needed to find them in any tile of any image."""

    mode: str
    method: Method
    settings: Settings
    bands: int  # of the tiles that the mode sees
    is_rgb: bool
    scale: float  # the working resolution of the fit
    k: int
    hierarchy: Hierarchy | None  # Hier only; level k has the classes
    runners_up: tuple[int, ...]  # other likely k, the best first
    parameters: Parameters  # the mode's own part
    legend: Legend
    # With strokes, (k, k): [i, j] is the share of class i's strokes that was taken for class j when they were left out.
    confusions: Float64 | None = None
    light: Light | None = None  # None in a model of format 1

    @property
    def input_bands(self) -> int:
        """The number of bands that an image must have."""
        return len(self.light.levels.white) if self.light else self.bands

    @property
    def leaf_classes(self) -> UInt8:
        """The class of each leaf, and 0 for 0. Without a tree, the leaves are the classes."""
        return np.arange(self.k + 1, dtype=np.uint8) if self.hierarchy is None else self.hierarchy.levels[self.k - 1]

    def without_surround(self) -> "Model[Parameters]":
        """Return the model as its mode knows it. A blank surround is class 1 and leaf 1, and is none of the mode's."""
        if self.light is None or self.light.surround is None:
            return self
        tree = self.hierarchy
        return replace(
            self,
            k=self.k - 1,
            hierarchy=tree and Hierarchy(np.ascontiguousarray(tree.levels[1:, 1:] - 1), tree.costs[1:]),
            runners_up=tuple(k - 1 for k in self.runners_up),
            legend=Legend.plain(self.k - 1),
            light=replace(self.light, surround=None),
        )


@frozen
class InitialLabels:
    """The classes that a fit gave to the image itself, from which labelling that image starts."""

    spacing: int  # working pixels per cell
    leaves: UInt8  # (rows, cols) of cells: leaf ids for Hier and class ids for PDC; 0 where there is no data
    one_tile: bool = False  # the image is labelled at once, so it shows if a class has lost all its pixels
    features: Any = None  # the mode's own, if the image is one tile, so that it is not filtered twice


@frozen
class SolverRun:
    """What a solver saw and found before any refinement, for plots."""

    sites: SiteHistograms
    solution: Solution
    channel_names: tuple[str, ...]


@frozen
class Fit:
    """A model, and what else its fit found."""

    model: Model[Any]
    initial: InitialLabels | None  # only where the sample was one whole image
    solver_run: SolverRun | None
    notes: tuple[str, ...]
    lightings: dict[int, Lighting]  # of the images that it looked at, by index, so that none is surveyed twice
