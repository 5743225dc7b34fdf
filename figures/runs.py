"""Segmenting a picture with a preset, keeping what the fit found on the way."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from segtool.data.arrays import UInt8
from segtool.data.hierarchy import Validation
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Fit, Method
from segtool.data.windows import read_all
from segtool.engine.fitting import fit_model
from segtool.engine.labelling import Labelling
from segtool.engine.validation import validate_model
from segtool.report.overlay import display, tint
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.storage.arrays import array_raster
from segtool.storage.config import read_config

K = int | Literal["auto"]

FOUND = 0.5  # a texture or a patch is found if more than this share of it has its texture's class
PHOTOGRAPH_CLASSES = 3  # as in the PDC paper
COLOUR_ALONE: dict[str, Any] = {"features.wavelengths": [], "sites.texture_windows": []}


@dataclass(frozen=True)
class Run:
    """One segmented picture."""

    picture: UInt8  # (rows, cols, 3)
    fit: Fit
    maps: LabelMaps

    @property
    def validation(self) -> Validation:
        """Hier's stable levels."""
        return validate_model(self.fit.model)

    def overlay(self, k: int | None = None) -> UInt8:
        """Draw the labels, or level k of the tree, or its last if it has fewer."""
        if k is None:
            return tint(self.picture, self.maps.labels)
        return tint(self.picture, self.validation.hierarchy.levels[:k][-1][self.maps.finest])

    def textures_found(self, truth: UInt8) -> int:
        """Count the true classes that mostly have the label to which they are matched."""
        right = self.in_ids_of(truth) == truth
        return sum(right[truth == texture].mean() > FOUND for texture in np.unique(truth))

    def in_ids_of(self, truth: UInt8) -> UInt8:
        """Return the labels with each class renamed to its true one in the best one-to-one matching."""
        overlaps = np.zeros((max(truth.max(), self.fit.model.k),) * 2, int)
        np.add.at(overlaps, (self.maps.labels - 1, truth - 1), 1)
        return (linear_sum_assignment(overlaps, maximize=True)[1][self.maps.labels - 1] + 1).astype(np.uint8)


def run_default(picture: UInt8, method: Method, k: K) -> Run:
    """Segment with default settings."""
    return run(picture, method, Settings(k=k))


def run(picture: UInt8, method: Method, settings: Settings) -> Run:
    """Fit and label, as the commands do."""
    raster = array_raster(picture, settings.input, None)
    fit = fit_model([raster], method, settings)
    maps = Labelling(fit.model, [raster], settings, fit.initial).whole(RequestedMaps(leaves=True)).maps
    return Run(display(read_all(raster)), fit, maps)


def run_paper(picture: UInt8, method: Method, k: K, changes: dict[str, Any] | None = None) -> Run:
    """Segment with the method's paper preset."""
    return run(picture, method, changed(read_config(f"paper-{method}", Settings(k=k)), changes or {}))
