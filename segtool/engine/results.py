"""The result that the Python functions return."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import SupportsInt

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.hierarchy import StableLevel
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import InitialLabels, Model
from segtool.data.progress import silent
from segtool.data.raster import Raster
from segtool.data.windows import whole
from segtool.engine.scaling import labelling_scale
from segtool.engine.tiling import label_whole
from segtool.errors import SettingsError
from segtool.parallel.threads import single_threaded
from segtool.parallel.workers import thread_mapper
from segtool.settings.root import Settings
from segtool.solvers.hier.validation import stable_levels


@dataclass(frozen=True)
class Labelling:
    """All that is needed to label an image, now and again later."""

    model: Model
    raster: Raster
    initial: InitialLabels | None
    settings: Settings
    cores: int

    def maps(self, requested: RequestedMaps) -> LabelMaps:
        """Label the whole image."""
        with single_threaded(), thread_mapper(self.cores) as mapper:
            return label_whole(self.model, self.raster, self.initial, self.settings, requested, mapper, silent)

    def segmentation(self, notes: tuple[str, ...] = ()) -> "Segmentation":
        """Make the classes, and leave the other maps for whoever asks."""
        model, info = self.model, self.raster.info
        later = replace(self, initial=self.initial and replace(self.initial, features=None))  # they take much memory
        scale = labelling_scale(model, info, self.initial, self.settings)
        return Segmentation(
            self.maps(RequestedMaps()).labels, model.k, model.runners_up, model.mode, scale, info.notes + notes, later
        )


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The classes of one image. `confidence` and `level` are worked out when they are first used."""

    labels: UInt8 = field(repr=False)  # (rows, cols): 1..k, and 0 where there is no data
    k: int  # the number of classes; after `Model.apply` an image may lack some
    runners_up: tuple[int, ...]  # other likely k, the best first
    mode: str  # textures, objects, phases or guided
    scale: float  # the working resolution that was used
    notes: tuple[str, ...]
    _labelling: Labelling = field(repr=False)

    @cached_property
    def confidence(self) -> Float32:
        """How sure each label is, from 0 to 1, as (rows, cols)."""
        levels = self._labelling.maps(RequestedMaps(confidence=True)).present["confidence"]
        return np.divide(levels, 255, dtype=np.float32)

    @property
    def stable_levels(self) -> tuple[StableLevel, ...]:
        """The stable levels of the tree, the most stable first. Empty for PDC, which has no tree."""
        tree = self._labelling.model.hierarchy
        return () if tree is None else stable_levels(tree.costs)

    def level(self, k: int) -> UInt8:
        """Return the labels of the tree's level with k classes. Each level is nested in the one before."""
        tree = self._labelling.model.hierarchy
        if tree is None:
            raise SettingsError("only a tree has levels; use segment_hier, or fit with method='hier'")
        if not isinstance(k, int | np.integer) or not 1 <= k <= tree.depth:
            raise SettingsError(f"this tree has the levels 1 to {tree.depth}, not {k!r}; max_k sets the most")
        return tree.levels[k - 1][self._leaves]

    def overlay(self) -> UInt8:
        """Return the image with its classes tinted and outlined, as (rows, cols, 3) RGB."""
        from segtool.report.overlay import draw_overlay

        raster = self._labelling.raster
        return draw_overlay(raster.read(whole(raster.info)), self.labels)

    @cached_property
    def _leaves(self) -> UInt8:
        return self._labelling.maps(RequestedMaps(leaves=True)).present["leaves"]


def lost_classes(areas: Iterable[SupportsInt]) -> tuple[str, ...]:
    """Return a note on the classes that were fitted to an image but kept none of its pixels. `areas` start at id 1."""
    lost = ", ".join(str(label) for label, area in enumerate(areas, 1) if not area)
    return (f"no pixel is left in class {lost}, whose regions were too small to keep",) if lost else ()
