"""The dock widget: find classes in an image layer, or learn them from a labels layer as it is painted."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from magicgui import widgets
from napari.layers import Image, Labels
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QFileDialog

import segtool
from segtool.napari.background import Background
from segtool.napari.layers import PLACEMENT, Picture, open_label_stack

PAUSE_MILLISECONDS = 150  # after a change of the strokes, in case more follow
METHODS = {"PDC": segtool.segment_pdc, "Hier": segtool.segment_hier}
MODES = ("auto", "textures", "objects", "phases")
LISTED_CLASSES = 12
RESULT_OPACITY = 0.45


class SegtoolWidget(widgets.Container):
    """Shows its latest result in one labels layer."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer, self._background = viewer, Background(self._show_error)
        self._guide = lru_cache(maxsize=1)(_guide)  # it holds the image's features
        self._result: segtool.Segmentation | None = None
        self._layer: Labels | None = None
        self._at_level: Callable[..., None] | None = None  # finds the shown tree's model for another level
        self._watched: Labels | None = None
        self._last_painted: tuple[Any, np.ndarray] | None = None
        self._pause = QTimer()
        self._pause.setSingleShot(True)
        self._pause.setInterval(PAUSE_MILLISECONDS)

        self.image = widgets.ComboBox(label="Image", choices=lambda _: self._layers(Image))
        self.bands_first = widgets.CheckBox(text="The first axis holds bands", visible=False)
        self.names = widgets.LineEdit(label="Names", tooltip="Such as 1=ferrite,2=pearlite")
        self.method = widgets.ComboBox(label="Method", choices=list(METHODS))
        self.mode = widgets.ComboBox(label="Mode", choices=MODES)
        self.k = widgets.SpinBox(label="Classes", min=0, max=255)
        self.k.native.setSpecialValueText("auto")
        self.find = widgets.PushButton(text="Find classes")
        self.level = widgets.Slider(label="Level", min=1, max=2, enabled=False)
        self.strokes = widgets.ComboBox(label="Strokes", choices=lambda _: self._layers(Labels), nullable=True)
        self.paint = widgets.PushButton(text="Paint classes on a new layer")
        self.status = widgets.TextEdit()
        self.status.read_only = True
        super().__init__(
            widgets=[
                *(self.image, self.bands_first, self.names, self.method, self.mode, self.k, self.find, self.level),
                *(self.strokes, self.paint, self.status),
                self._file_button("Save strokes…", self.save_strokes, self._strokes_name, "*.png *.tif"),
                self._file_button("Save model…", self.save_model, lambda: "model.npz", "*.npz"),
                self._file_button("Open a label stack…", self.open_labels, None, "*.tif"),
            ]
        )
        self.find.clicked.connect(lambda: self._guarded(self._find_classes))
        self.paint.clicked.connect(lambda: self._guarded(self._add_strokes_layer))
        self.level.changed.connect(self._show_level)
        self.strokes.changed.connect(self._watch_strokes)
        for changed in (self.image.changed, self.bands_first.changed, self.names.native.editingFinished):
            changed.connect(self._inputs_changed)
        self._pause.timeout.connect(lambda: self._guarded(self._follow_strokes))
        for event in (viewer.layers.events.inserted, viewer.layers.events.removed):
            event.connect(self.reset_choices)
        self._inputs_changed()

    @property
    def is_busy(self) -> bool:
        """Whether a newer result is on its way."""
        return self._background.is_busy or self._pause.isActive()

    def save_strokes(self, path: Path) -> None:
        """Write the strokes, for `--strokes`."""
        if self.strokes.value is None:
            raise segtool.InputError("there are no strokes to save; paint some first")
        segtool.save_strokes(path, self._picture().strokes(self.strokes.value))
        self._say(f"Saved {path}. Pass it, or its folder, to segtool segment-guided as --strokes.")

    def save_model(self, path: Path) -> None:
        """Write the model of the classes that are shown, for `segtool apply`."""
        if self._result is None or self.is_busy:
            raise segtool.InputError("there is no finished result to save yet")
        if self._at_level and self.level.value != self._result.k:
            self._at_level(self.level.value, then=partial(self._write_model, path))
        else:
            self._write_model(path)

    def open_labels(self, path: Path) -> None:
        """Add a label file as a layer. An image of its shape that has no calibration is given the file's."""
        layer, image = open_label_stack(path), self.image.value
        if image is not None and self._picture().shape == layer.data.shape and all(image.scale == 1):
            for key in PLACEMENT:
                setattr(image, key, (*getattr(image, key)[: -layer.ndim], *getattr(layer, key)))
        self._viewer.add_layer(layer)
        self._viewer.dims.axis_labels = (*self._viewer.dims.axis_labels[: -layer.ndim], *layer.axis_labels)

    def _write_model(self, path: Path) -> None:
        assert self._result is not None
        self._result.model.save(path)
        self._say(f"Saved {path}. Label other images with segtool apply.")

    def _find_classes(self) -> None:
        picture, segment = self._picture(), METHODS[self.method.value]
        config = _names_setting(self.names.value) | {"mode": self.mode.value}

        def run(k: int, then: Callable[[], None] = lambda: None) -> None:
            def work() -> segtool.Segmentation:
                result = segment(picture.pixels(), k or None, config=config)
                if result.depth:
                    result.level(1)  # the first level that is asked for takes time
                return result

            def done(result: segtool.Segmentation) -> None:
                self._show(picture, result)
                self._at_level = run if result.depth else None
                self._guarded(then)

            self._submit(work, done)

        self.strokes.value = None
        run(self.k.value)

    def _add_strokes_layer(self) -> None:
        picture = self._picture()
        layer = picture.labels_layer(np.zeros(picture.shape, np.uint8), "strokes")
        self._viewer.add_layer(layer)
        layer.mode, layer.opacity, self.strokes.value = "paint", 1, layer
        self._say("Paint a few strokes with a label for each class, and for the background.")

    def _watch_strokes(self) -> None:
        # An undo only redraws the layer, so redrawing counts as a possible change.
        for layer, action in ((self._watched, "disconnect"), (self.strokes.value, "connect")):
            for event in () if layer is None else (layer.events.paint, layer.events.set_data):
                getattr(event, action)(self._strokes_changed)
        self._watched, self._last_painted = self.strokes.value, None
        self._strokes_changed()

    def _strokes_changed(self, _: Any = None) -> None:
        self._pause.start()

    def _inputs_changed(self, _: Any = None) -> None:
        self.bands_first.visible = self._may_have_bands_first()
        self._pause.start()

    def _follow_strokes(self) -> None:
        if self.strokes.value is None or self.image.value is None:
            return
        picture, layer = self._picture(), self.strokes.value
        inputs, painted = (picture, id(picture.layer.data), self.names.value), picture.strokes(layer)
        last, self._last_painted = self._last_painted, (inputs, painted)
        if painted.any() and not (last and last[0] == inputs and np.array_equal(last[1], painted)):
            self._submit(lambda: self._guide(*inputs).segment(painted), partial(self._show, picture, strokes=layer))

    def _submit(self, work: Callable[[], segtool.Segmentation], done: Callable[[segtool.Segmentation], None]) -> None:
        def with_classes() -> tuple[segtool.Segmentation, Any]:
            return (result := work()), result.classes  # they are counted here, and kept

        self._say("Working…")
        self._background.submit(with_classes, lambda found: done(found[0]))

    def _show(self, picture: Picture, result: segtool.Segmentation, strokes: Labels | None = None) -> None:
        layers, name = self._viewer.layers, f"{picture.layer.name} classes"
        old = self._layer
        if old is not None and old in layers and (old.name, old.data.shape) == (name, picture.shape):
            old.data = result.labels.reshape(picture.shape)
        else:
            self._layer = picture.labels_layer(result.labels, name)
            self._layer.opacity = RESULT_OPACITY
            layers.insert(layers.index(strokes) if strokes in layers else len(layers), self._layer)
            if strokes in layers:
                layers.selection.active = strokes  # so that the brush goes on painting strokes
        if strokes is not None and self._layer is not None:
            self._layer.colormap = strokes.colormap
        self._result, self._at_level, self.level.enabled = result, None, result.depth > 1
        with self.level.changed.blocked():
            self.level.max = max(2, result.depth, result.k)
            self.level.value = result.k
        shares = [f"{row['id']} {row['name']}".strip() + f": {row['share']:.1%}" for row in result.classes]
        self._say(f"{result.k} classes, in the mode {result.mode}", *shares[:LISTED_CLASSES], *result.notes)

    def _show_level(self, k: int) -> None:
        if self._result and self._result.depth and self._layer is not None:
            self._layer.data = self._result.level(k).reshape(self._layer.data.shape)
            stable = sorted(level.k for level in self._result.stable_levels if level.k > 1)
            self._say(f"Level {k} of {self._result.depth}", f"Stable levels: {', '.join(map(str, stable))}")

    def _picture(self) -> Picture:
        if self.image.value is None:
            raise segtool.InputError("there is no image; open one first")
        return Picture(self.image.value, self.bands_first.value and self._may_have_bands_first())

    def _may_have_bands_first(self) -> bool:
        return self.image.value is not None and self.image.value.ndim > 2 and not self.image.value.rgb

    def _layers(self, kind: type[Image | Labels]) -> list[tuple[str, Any]]:
        return [(one.name, one) for one in self._viewer.layers if isinstance(one, kind) and one is not self._layer]

    def _strokes_name(self) -> str:
        """A folder of strokes is paired with the images by name."""
        picture = self._picture()
        return Path(picture.layer.source.path or picture.layer.name).stem + (
            ".tif" if len(picture.shape) > 2 else ".png"
        )

    def _file_button(
        self, text: str, use: Callable[[Path], None], new_name: Callable[[], str] | None, patterns: str
    ) -> widgets.PushButton:
        def ask() -> None:
            dialog = QFileDialog.getSaveFileName if new_name else QFileDialog.getOpenFileName
            if path := dialog(self.native, text.rstrip("…"), new_name() if new_name else "", patterns)[0]:
                use(Path(path))

        button = widgets.PushButton(text=text)
        button.clicked.connect(lambda: self._guarded(ask))
        return button

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:
            self._show_error(error)

    def _show_error(self, error: Exception) -> None:
        self._say(str(error))
        if not isinstance(error, segtool.SegtoolError):
            notification_manager.receive_error(type(error), error, error.__traceback__)

    def _say(self, *lines: str) -> None:
        self.status.native.setPlainText("\n".join(lines))


def _guide(picture: Picture, data_id: int, names: str) -> segtool.Guide:
    """`data_id` is only there to tell a layer's new pixels from its old ones."""
    return segtool.Guide(picture.pixels(), config=_names_setting(names))


def _names_setting(text: str) -> dict[str, Any]:
    return {"output.names": [entry for entry in text.split(",") if entry.strip()]}
