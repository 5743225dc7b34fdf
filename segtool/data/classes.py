"""The classes that fitting finds in a sample, before they become a model."""

from dataclasses import dataclass

from segtool.data.arrays import Float64, Int32, UInt8
from segtool.data.model import Discriminant
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Solution


@dataclass(frozen=True)
class Classes:
    """Leaves and classes in any order. For PDC the leaves are the classes."""

    maps: tuple[UInt8, ...]  # for each tile, (rows, cols) of cells: the leaf, from 1, or 0 for no data
    spacing: int  # pixels per cell
    classes: Discriminant  # k rows
    leaves: Discriminant | None  # Hier only
    ancestors: Int32 | None  # Hier only, as in Solution; level k is in the order of `classes`
    costs: Float64 | None  # Hier only, as in Hierarchy
    runners_up: tuple[int, ...]
    sites: SiteHistograms  # those that the solver saw
    site_leaves: Int32  # (sites,): the leaf, from 0, in which each of them ended
    solution: Solution
