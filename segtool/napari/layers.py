"""Between napari's layers and segtool's arrays and files."""

from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from napari.layers import Image, Labels

from segtool import InputError
from segtool.frozen import frozen

PLACEMENT = ("scale", "translate", "units", "axis_labels")  # each has an entry for every axis


@frozen
class Picture:
    """An image layer as segtool takes it. Its leading axes are time and depth, unless the first holds bands."""

    layer: Image
    has_bands_first: bool

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its labels."""
        shape = tuple(map(int, self.layer.level_shapes[0]))
        return shape[1:] if self.has_bands_first else shape

    def pixels(self) -> np.ndarray:
        """Return (time, depth, rows, cols, bands), so that no axis has to be guessed."""
        if len(self.shape) > 4:
            raise InputError(
                f"{self.layer.name} has {len(self.shape)} axes; the most are time, depth, rows and columns"
            )
        pixels = np.asarray(self.layer.data[0] if self.layer.multiscale else self.layer.data)
        if self.has_bands_first:
            pixels = np.moveaxis(pixels, 0, -1)
        return pixels.reshape(*(1,) * (4 - len(self.shape)), *self.shape, -1)

    def strokes(self, layer: Labels) -> np.ndarray:
        """Return a copy of what is painted. A stroke on any band counts for all."""
        painted = np.array(layer.data)
        return painted.max(axis=0) if self.has_bands_first and painted.ndim > len(self.shape) else painted

    def labels_layer(self, labels: np.ndarray, name: str) -> Labels:
        """Return a layer that lies exactly over the image."""
        axes = len(self.shape)
        placement = {key: getattr(self.layer, key)[-axes:] for key in PLACEMENT}
        if axes == self.layer.ndim:
            placement |= {key: getattr(self.layer, key) for key in ("rotate", "shear", "affine")}
        return Labels(labels.reshape(self.shape), name=name, **placement)


def open_label_stack(path: Path) -> Labels:
    """Return a layer of a TIFF label file. napari's own reader would leave out the axes and the calibration."""
    with tifffile.TiffFile(path) as file:
        axes, fields, page = file.series[0].axes, file.imagej_metadata or {}, file.pages.first
        labels, (across, down) = file.asarray(), page.resolution
    placement: dict[str, Any] = {"axis_labels": tuple(axes.lower())}
    if fields.get("unit") == "um":
        steps = {"T": fields.get("finterval"), "Z": fields.get("spacing"), "Y": 1 / down, "X": 1 / across}
        placement["scale"] = [steps[axis] or 1 for axis in axes]
        placement["units"] = [("s" if axis == "T" else "um") if steps[axis] else "pixel" for axis in axes]
    return Labels(labels, name=path.stem, **placement)
