"""What the Python functions return."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from segtool.api.arguments import Config, File, Image, Names, Scale, checked_jobs, cores, kept_planes, resolve
from segtool.data import model as data
from segtool.data.arrays import Float32, UInt8
from segtool.data.class_rows import ClassRow
from segtool.data.hierarchy import StableLevel
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.windows import read_all
from segtool.engine.labelling import Labelled, Labelling
from segtool.errors import SettingsError
from segtool.parallel.threads import single_threaded
from segtool.parallel.workers import thread_mapper
from segtool.settings.resolve import check_for_labelling
from segtool.settings.root import Settings
from segtool.solvers.hier.validation import stable_levels
from segtool.storage import model_file


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A set of classes, whose ids mean the same in every image. `fit` and `load_model` make one."""

    _model: data.Model[Any]
    notes: tuple[str, ...] = ()  # of the fit; they are not saved

    def __repr__(self) -> str:
        return f"Model(method={self.method!r}, mode={self.mode!r}, k={self.k})"

    @property
    def k(self) -> int:
        """The number of classes."""
        return self._model.k

    @property
    def method(self) -> data.Method:
        """The solver that found them."""
        return self._model.method

    @property
    def mode(self) -> str:
        """What its classes are: textures, objects, phases, or guided."""
        return self._model.mode

    @property
    def names(self) -> dict[int, str]:
        """The name of each class by its id. It is empty where a class has none."""
        return dict(zip(self._model.legend.ids, self._model.legend.names, strict=True))

    @property
    def settings(self) -> Settings:
        """The settings of the fit."""
        return self._model.settings

    def save(self, path: File) -> None:
        """Write the .npz file that `load_model` and `segtool apply` read."""
        model_file.save_model(self._model, Path(path))

    def apply(
        self,
        image: Image,
        *,
        config: Config = None,
        mask: Image | None = None,
        scale: Scale = None,
        min_size: int | None = None,
        names: Names = None,
        jobs: int | None = None,
    ) -> "Segmentation":
        """Label an image. `config` may change the model's settings for input and tiling, and `refine.min_size`."""
        settings = resolve(config, self.settings, scale=scale, min_size=min_size, names=names)
        check_for_labelling(self.settings, settings)
        return segmentation(Labelling(self._model, kept_planes(image, mask, settings), settings), checked_jobs(jobs))


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The classes of one image. `confidence`, `level` and `classes` are worked out when they are first used.

    For a stack, each map has the stack's axes before its rows and columns.
    """

    labels: UInt8 = field(repr=False)  # (rows, cols): each pixel's class, and 0 where there is no data
    k: int  # the number of classes; after `Model.apply` an image may lack some
    runners_up: tuple[int, ...]  # other likely k, the best first
    mode: str  # textures, objects, phases or guided
    scale: float  # the working resolution that was used
    notes: tuple[str, ...]
    _labelling: Labelling = field(repr=False)
    _jobs: int | None = field(repr=False)

    @property
    def model(self) -> Model:
        """The classes, to be saved or applied to other images."""
        return Model(self._labelling.reusable_model())

    @cached_property
    def confidence(self) -> Float32:
        """How sure each label is, from 0 to 1."""
        levels = _label(self._labelling, RequestedMaps(confidence=True), self._jobs).maps.present["confidence"]
        return np.divide(levels, 255, dtype=np.float32)

    @property
    def stable_levels(self) -> tuple[StableLevel, ...]:
        """The stable levels of the tree, the most stable first. Empty where there is no tree."""
        model = self._labelling.model
        chosen = model.k if model.settings.k == "auto" else None
        return () if model.hierarchy is None else stable_levels(model.hierarchy.costs, chosen)

    def level(self, k: int) -> UInt8:
        """Return the labels of the tree's level with k classes. Each level is nested in the one before."""
        tree = self._labelling.model.hierarchy
        if tree is None:
            raise SettingsError("only a tree has levels; use segment_hier, or fit with method='hier'")
        if not isinstance(k, int | np.integer) or not 1 <= k <= tree.depth:
            raise SettingsError(f"this tree has the levels 1 to {tree.depth}, not {k!r}; max_k sets the most")
        return tree.levels[k - 1][self._leaves]

    @property
    def depth(self) -> int:
        """The number of levels of the tree, or 0 where there is none."""
        tree = self._labelling.model.hierarchy
        return 0 if tree is None else tree.depth

    @cached_property
    def classes(self) -> list[ClassRow]:
        """A row for each class, which `pandas.DataFrame` takes as it is."""
        from segtool.engine.measuring import Sizing, describe_classes

        info = self._labelling.planes[0].info
        sizing, planes = Sizing.of(info), [[LabelMaps(plane)] for plane in self._planes]
        return [
            ClassRow(
                id=c.id,
                name=c.name,
                pixels=c.pixels,
                share=c.share,
                size=c.size or 0.0,
                unit=sizing.unit,
                regions=c.regions or 0,
                colour=c.colour,
            )
            for c in describe_classes(info, planes, self._labelling.legend, sizing)
        ]

    def overlay(self) -> UInt8:
        """Return the image with its classes tinted, as (rows, cols, 3) RGB. Of a stack it shows the middle plane."""
        from segtool.report.overlay import draw_overlay
        from segtool.report.palette import colour_table

        middle, colours = len(self._planes) // 2, colour_table(self._labelling.legend)
        return draw_overlay(read_all(self._labelling.planes[middle]), self._planes[middle], colours)

    def _repr_html_(self) -> str:
        """Show the overlay and the classes in a notebook."""
        from segtool.report.notebook import result_html
        from segtool.report.overlay import draw_overlay
        from segtool.report.palette import colour_table
        from segtool.runs.previews import PREVIEW_SIDE, reduced

        middle = len(self._planes) // 2
        tile, maps = reduced(self._labelling.planes[middle], [LabelMaps(self._planes[middle])], PREVIEW_SIDE)
        overlay = draw_overlay(tile, maps.labels, colour_table(self._labelling.legend))
        return result_html(overlay, self.classes, self.notes)

    @property
    def _planes(self) -> UInt8:
        return self.labels.reshape(-1, *self.labels.shape[-2:])

    @cached_property
    def _leaves(self) -> UInt8:
        return _label(self._labelling, RequestedMaps(leaves=True), self._jobs).maps.present["leaves"]


def segmentation(labelling: Labelling, jobs: int | None, fit_notes: tuple[str, ...] = ()) -> Segmentation:
    """Make the classes, and leave the other maps for whoever asks."""
    model, initial, found = labelling.model, labelling.initial, _label(labelling, RequestedMaps(), jobs)
    later = replace(labelling, initial=initial and replace(initial, features=None))  # they take much memory
    notes = found.notes + fit_notes
    return Segmentation(found.maps.labels, model.k, model.runners_up, model.mode, found.scale, notes, later, jobs)


def _label(labelling: Labelling, requested: RequestedMaps, jobs: int | None) -> Labelled:
    info = labelling.planes[0].info
    is_one_tile = len(labelling.planes) == 1 and max(info.rows, info.cols) <= labelling.settings.tiling.size
    with single_threaded(), thread_mapper(1 if is_one_tile else cores(jobs)) as mapper:
        return labelling.whole(requested, mapper)
