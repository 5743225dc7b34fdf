"""Labelling an image, or each plane of a stack, with a model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from typing import Any, SupportsInt

import cv2
import numpy as np

from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.legend import Legend
from segtool.data.light import Lighting
from segtool.data.model import InitialLabels, Model
from segtool.data.progress import Mapper, Progress, silent
from segtool.data.raster import Raster, Window
from segtool.data.strokes import Strokes
from segtool.engine.cropping import Cropped, cropped
from segtool.engine.light import check_bands, light_image, made_reusable
from segtool.engine.scaling import labelled_part, labelling_scale
from segtool.engine.strokes import keep_painted
from segtool.engine.tiling import label_raster
from segtool.frozen import frozen
from segtool.settings.root import Settings

MOST_NOTES = 12  # of a stack, each of whose planes may have its own


@frozen
class LabelledPlane:
    """The labels of windows that together cover a plane once. They have the legend's ids."""

    tiles: Iterable[tuple[Window, LabelMaps]]  # made as they are read, once
    scale: float
    notes: tuple[str, ...]


@frozen
class Labelled:
    """A whole image in memory. For a stack, each map has the stack's axes before its rows and columns."""

    maps: LabelMaps
    scale: float
    notes: tuple[str, ...]


@frozen
class Labelling:
    """All that is needed to label an image, now and again later."""

    model: Model[Any]
    planes: Sequence[Raster]  # one, unless the image is a stack
    settings: Settings
    initial: InitialLabels | None = None  # where the model was fitted to this one image
    strokes: Sequence[Strokes | None] = ()  # one for each plane, if any is painted
    reusable: bool = True  # False where the model was fitted to these planes with `reusable=False`
    lightings: dict[int, Lighting] = field(default_factory=dict)  # those that the fit found for these planes

    def reusable_model(self) -> Model[Any]:
        """Return the model with its legend, ready to be saved or applied to other images."""
        return replace(self.model if self.reusable else made_reusable(self.model, self.planes), legend=self.legend)

    @property
    def legend(self) -> Legend:
        """The model's, with the names that the settings give."""
        return self.model.legend.named(self.settings.output.names_by_id)

    def each_plane(self, requested: RequestedMaps, mapper: Mapper, progress: Progress) -> Iterator[LabelledPlane]:
        """Yield the planes in order. The cores share the tiles of a large plane, or else the planes."""
        info, count = self.planes[0].info, len(self.planes)
        check_bands(info, self.model.input_bands, self.model.is_rgb, "the model")
        if count == 1:
            yield self._plane(0, requested, mapper, progress)
            return
        if max(info.rows, info.cols) <= self.settings.tiling.size:
            planes = mapper(partial(self._finished_plane, requested), range(count))
        else:
            planes = (self._plane(index, requested, mapper, silent) for index in range(count))
        for done, plane in enumerate(planes, 1):
            yield plane
            progress("planes", done, count)

    def whole(self, requested: RequestedMaps, mapper: Mapper = map, progress: Progress = silent) -> Labelled:
        """Label everything into memory."""
        info, result, notes = self.planes[0].info, None, []
        for index, plane in enumerate(self.each_plane(requested, mapper, progress)):
            for window, maps in plane.tiles:
                result = result or maps.each(lambda _: np.empty((len(self.planes), info.rows, info.cols), np.uint8))
                for name, whole in result.present.items():
                    whole[index][window.slices] = maps.present[name]
            notes.append(plane.notes)
        assert result is not None
        shape = (*(info.stack.shape if info.stack else ()), info.rows, info.cols)
        return Labelled(result.each(lambda whole: whole.reshape(shape)), plane.scale, self.joined_notes(notes))

    def joined_notes(self, by_plane: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        """Return each of the planes' notes once, and one on any name that fits no class."""
        notes = list(dict.fromkeys(note for notes in by_plane for note in notes))
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"and {len(notes) - MOST_NOTES} more notes on single planes"]
        unused = [name for label, name in self.settings.output.names_by_id.items() if label not in self.legend.ids]
        return (*notes, *(f"no class has the id that was named {name}" for name in unused))

    def _finished_plane(self, requested: RequestedMaps, index: int) -> LabelledPlane:
        plane = self._plane(index, requested, map, silent)
        return replace(plane, tiles=list(plane.tiles))

    def _plane(self, index: int, requested: RequestedMaps, mapper: Mapper, progress: Progress) -> LabelledPlane:
        model, initial, strokes = self.model, self.initial, self.strokes[index] if self.strokes else None
        raster = light_image(self.planes[index], model, self.settings.input, self.lightings.get(index))
        seen = raster if strokes else cropped(raster, self.settings.input)  # strokes lie in the whole frame
        tiles = label_raster(
            model.without_surround(), seen, initial, self.settings, requested, mapper, progress, strokes
        )
        if isinstance(seen, Cropped):
            tiles = seen.in_frame(tiles, self.settings.tiling.size)
        tiles = ((window, raster.finished(window, maps)) for window, maps in tiles)
        if strokes:
            tiles = ((window, keep_painted(maps, strokes.read(window))) for window, maps in tiles)
        if model.legend.ids[-1] != model.k:
            ids = np.pad(np.array(model.legend.ids, np.uint8), (1, 255 - model.k))
            tiles = ((window, replace(maps, labels=np.asarray(cv2.LUT(maps.labels, ids)))) for window, maps in tiles)
        scale = labelling_scale(model, labelled_part(model, seen, initial).info, initial, self.settings)
        return LabelledPlane(tiles, scale, raster.info.notes)


def lost_classes(areas: Iterable[SupportsInt]) -> tuple[str, ...]:
    """Return a note on the classes that were fitted to an image but kept none of its pixels. `areas` start at id 1."""
    lost = ", ".join(str(label) for label, area in enumerate(areas, 1) if not area)
    return (f"no pixel is left in class {lost}, whose regions were too small to keep",) if lost else ()
