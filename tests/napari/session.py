"""A user's session in real napari. test_widget.py runs it in a folder of its own, on a virtual screen."""

import threading
import time
from importlib.resources import files
from pathlib import Path
from unittest import mock

import napari
import npe2
import numpy as np
from PIL import Image
from qtpy.QtWidgets import QApplication, QFileDialog

import segtool
from tests.conftest import three_textures

TRUTH = np.tile(np.repeat([1, 2, 7], 48), (96, 1))


def open_widget(viewer):
    plugins = npe2.PluginManager.instance()
    if "segtool" not in plugins:  # a checkout that was installed before it had the plugin
        plugins.register(npe2.PluginManifest.from_file(str(files("segtool.napari") / "napari.yaml")))
    return viewer.window.add_plugin_dock_widget("segtool", "Segment")[1]


def settle(widget):
    while widget.is_busy:
        QApplication.processEvents()
        time.sleep(0.01)
    return widget.status.value


def choose_file(widget, button, path):
    with mock.patch.multiple(QFileDialog, getSaveFileName=lambda *_: (path, ""), getOpenFileName=lambda *_: (path, "")):
        next(one for one in widget if getattr(one, "text", "") == button).native.click()
    return settle(widget)


def stroke(layer, label, col, plane=()):
    layer.brush_size = 8
    for row in range(15, 80, 4):
        layer.paint((*plane, row, col), label)


def find_classes(viewer, widget):
    widget.k.value = 3
    widget.find.native.click()
    assert settle(widget).startswith("3 classes") and not widget.level.enabled
    widget.method.value = "Hier"
    widget.find.native.click()
    settle(widget)
    widget.level.value = 2
    shown = viewer.layers["mosaic classes"].data.copy()
    assert np.unique(shown).tolist() == [1, 2]
    assert choose_file(widget, "Save model…", "level.npz").startswith("Saved")
    assert segtool.score(segtool.load_model("level.npz").apply("mosaic.png"), shown).error < 0.03


def paint_classes(viewer, widget):
    widget.names.value = "1=<b>flat"
    widget.paint.native.click()
    strokes, result, calls, segment = (
        viewer.layers["strokes"],
        viewer.layers["mosaic classes"],
        [],
        segtool.Guide.segment,
    )

    def noting(guide, painted):
        calls.append((guide, threading.current_thread()))
        return segment(guide, painted)

    with mock.patch.object(segtool.Guide, "segment", noting):
        stroke(strokes, 1, 24)
        assert "only one class" in settle(widget)
        stroke(strokes, 2, 72)
        assert "1 <b>flat: " in settle(widget)
        assert np.unique(result.data).tolist() == [1, 2]
        with strokes.block_history():
            stroke(strokes, 7, 120)
        settle(widget)
        assert np.mean(result.data == TRUTH) > 0.95
        strokes.undo()
        settle(widget)
        assert 7 not in result.data
        strokes.redo()
        settle(widget)
        strokes.refresh()
        settle(widget)
    assert len(calls) == 5 and len({id(guide) for guide, _ in calls}) == 1
    assert threading.main_thread() not in {thread for _, thread in calls}
    assert viewer.layers.selection.active is strokes
    viewer.screenshot("window.png", canvas_only=False, flash=False)
    np.save("shown.npy", result.data)
    assert choose_file(widget, "Save strokes…", "strokes.png").startswith("Saved")
    assert choose_file(widget, "Save model…", "model.npz").startswith("Saved")


def use_a_stack(viewer, widget):
    viewer.layers.clear()
    image = viewer.add_image(np.stack([three_textures(seed) for seed in range(3)]), name="stack")
    widget.paint.native.click()
    for label, col in ((1, 24), (2, 72), (7, 120)):
        stroke(viewer.layers["strokes"], label, col, plane=[1])
    settle(widget)
    assert viewer.layers["stack classes"].data.shape == (3, 96, 144)
    assert np.mean(viewer.layers["stack classes"].data == TRUTH) > 0.9
    widget.bands_first.value = True
    settle(widget)
    assert viewer.layers[-2].data.shape == (96, 144)
    widget.bands_first.value = False
    choose_file(widget, "Open a label stack…", "calibrated.tif")
    opened = viewer.layers["calibrated"]
    assert (opened.axis_labels, str(opened.units[0])) == (("z", "y", "x"), "micrometer")
    assert opened.scale.tolist() == image.scale.tolist() == [2, 0.5, 0.25]


if __name__ == "__main__":
    Image.fromarray(three_textures()).save("mosaic.png")
    viewer = napari.Viewer()
    widget = open_widget(viewer)
    widget.find.native.click()
    assert "there is no image" in settle(widget)
    viewer.open(Path("mosaic.png"))
    for part in (find_classes, paint_classes, use_a_stack):
        part(viewer, widget)
    viewer.close()
