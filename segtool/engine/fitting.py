"""Fitting a model to one image or to many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from segtool.data.arrays import Array
from segtool.data.classes import Classes
from segtool.data.hierarchy import Hierarchy
from segtool.data.model import Discriminant, Fit, InitialLabels, Method, Model
from segtool.data.progress import Progress, silent
from segtool.data.raster import Raster
from segtool.engine.choice import choose_way
from segtool.engine.compatibility import check_bands
from segtool.engine.sampling import draw_sample
from segtool.engine.scaling import photographs, scaled
from segtool.features.extraction import describe
from segtool.modes.numbering import canonical_levels
from segtool.modes.objects.fitting import fit_regions
from segtool.modes.textures.fitting import fit_lattice
from segtool.settings.root import Settings


def fit_model(rasters: Sequence[Raster], method: Method, settings: Settings, progress: Progress = silent) -> Fit:
    """Find one set of classes in a bounded sample of some images."""
    way = choose_way(_Checked(rasters, 1.0), settings)
    if way.by_regions and len(rasters) > 1:
        sample = replace(draw_sample(photographs(_Checked(rasters, 1.0), settings), settings), whole=False)
    else:
        sample = draw_sample(_Checked(rasters, way.scale), settings)
    if way.by_regions:  # their edges already say what the differences would
        settings = replace(settings, features=replace(settings.features, differences=False))
    described = describe(sample.tiles, settings.features)
    fit = fit_regions if way.by_regions else fit_lattice
    classes = fit(described.tiles, described.binning, method, settings, np.random.default_rng(settings.seed), progress)
    levels = canonical_levels(classes)
    model = Model(
        method=method,
        settings=settings,
        scaling=described.scaling,
        binning=described.binning,
        scale=way.scale,
        by_regions=way.by_regions,
        classes=_ordered_classes(classes, levels),
        leaves=classes.leaves and _reordered(classes.leaves, levels[-1, 1:]),
        hierarchy=None if classes.costs is None else Hierarchy(levels[:, np.argsort(levels[-1])], classes.costs),
        runners_up=classes.runners_up,
    )
    channels = described.tiles[0] if max(described.tiles[0].shape) <= settings.tiling.size else None
    start = (
        InitialLabels(classes.spacing, levels[-1][classes.maps[0]], channels is not None, channels)
        if sample.whole
        else None
    )
    return Fit(model, start, classes.sites, classes.solution, _notes(model))


@dataclass(frozen=True)
class _Checked(Sequence[Raster]):
    """The images at some scale. Each is opened when it is asked for, and checked against the first."""

    rasters: Sequence[Raster]
    scale: float

    def __len__(self) -> int:
        return len(self.rasters)

    def __getitem__(self, index: int) -> Raster:  # type: ignore[override]
        raster, first = self.rasters[index], self.rasters[0].info
        check_bands(raster.info, first.bands, first.is_rgb, first.name)
        return scaled(raster, self.scale)


def _ordered_classes(classes: Classes, levels: Array) -> Discriminant:
    if classes.ancestors is None:
        return _reordered(classes.classes, levels[0, 1:])
    level = len(classes.classes.offsets) - 1
    return _reordered(classes.classes, levels[level, 1 + np.unique(classes.ancestors[level], return_index=True)[1]])


def _reordered(discriminant: Discriminant, ids: Array) -> Discriminant:
    order = np.argsort(ids)
    return Discriminant(discriminant.table[order], discriminant.offsets[order])


def _notes(model: Model) -> tuple[str, ...]:
    if model.settings.k == "auto" and model.k == 1 and model.runners_up:
        return ("it looks like one texture; give k to split it all the same",)
    if model.settings.k == "auto" or model.k == model.settings.k:
        return ()
    return (f"too flat or too small for {model.settings.k} classes; found {model.k}",)
