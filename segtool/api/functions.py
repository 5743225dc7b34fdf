"""The Python functions. They write nothing but a model that is saved, and never change an array that they are given.

An image or a mask is a path, or an array of (rows, cols) or (rows, cols, bands) in RGB order. `config` is a preset's
name, a YAML file, or a mapping such as `{"anneal.cooling": 0.8}`; an argument such as `k` overrides it. `jobs` is the
most cores that a large image's tiles may use. Bad input raises a `SegtoolError`.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from segtool import modes
from segtool.api.arguments import (
    Config,
    File,
    Image,
    K,
    Names,
    Scale,
    checked_jobs,
    closed_planes,
    kept_planes,
    path_or_array,
    planes_of,
    resolve,
    with_masks,
)
from segtool.api.guided import Examples, fit_strokes
from segtool.api.results import Model, Segmentation, segmentation
from segtool.data.features import Features
from segtool.data.hierarchy import Validation
from segtool.data.model import Method
from segtool.engine.features import whole_features
from segtool.engine.fitting import fit_model
from segtool.engine.labelling import Labelling, lost_classes
from segtool.engine.validation import validate_model
from segtool.errors import InputError, SettingsError
from segtool.parallel.threads import single_threaded
from segtool.settings.root import Settings

if TYPE_CHECKING:
    from segtool.data.scores import Match, Score, Scores


def segment_pdc(
    image: Image,
    k: K = None,
    *,
    config: Config = None,
    mask: Image | None = None,
    mode: str | None = None,
    scale: Scale = None,
    min_size: int | None = None,
    names: Names = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Find k flat classes by parametric distributional clustering. Without k, it is chosen from the image."""
    settings = resolve(config, k=k, mode=mode, scale=scale, min_size=min_size, names=names, seed=seed)
    return _segment(image, mask, "pdc", settings, checked_jobs(jobs))


def segment_hier(
    image: Image,
    k: K = None,
    *,
    max_k: int | None = None,
    config: Config = None,
    mask: Image | None = None,
    mode: str | None = None,
    scale: Scale = None,
    min_size: int | None = None,
    names: Names = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Find a tree of nested segmentations with up to `max_k` leaves. The labels are its level k."""
    settings = resolve(config, max_k=max_k, k=k, mode=mode, scale=scale, min_size=min_size, names=names, seed=seed)
    return _segment(image, mask, "hier", settings, checked_jobs(jobs))


def fit(
    images: Image | Iterable[Image],
    k: K = None,
    *,
    strokes: Image | list[Image | None] | None = None,
    examples: Examples = None,
    method: Literal["pdc", "hier"] = "pdc",
    max_k: int | None = None,
    config: Config = None,
    mask: Image | list[Image | None] | None = None,
    mode: str | None = None,
    scale: Scale = None,
    min_size: int | None = None,
    names: Names = None,
    seed: int | None = None,
) -> Model:
    """Find one set of classes in a bounded sample of some images.

    `images` is a list of arrays and paths, one array, or a file, folder or pattern as the command takes it. `mask` is
    one for all images, or a list with one for each. With `strokes` or `examples` the classes are the painted ones:
    `strokes` is a list with None for each image that has none, or a folder that is paired with the images by name.
    """
    if method not in ("pdc", "hier"):
        raise SettingsError(f"method: expected pdc or hier, not {method!r}")
    settings = resolve(config, max_k=max_k, k=k, mode=mode, scale=scale, min_size=min_size, names=names, seed=seed)
    with single_threaded():
        if strokes is not None or examples is not None:
            if (k, method, max_k, mode) != (None, "pdc", None, None):
                raise SettingsError("k, method, max_k and mode do not go with strokes, which settle the classes")
            fitted = fit_strokes(with_masks(images, mask), strokes, examples, settings)
            return Model(fitted.model, fitted.notes)
        rasters = [plane for given in with_masks(images, mask) for plane in closed_planes(*given, settings)]
        if not rasters:
            raise InputError("there are no images to fit")
        fitted = fit_model(rasters, method, settings)
    return Model(fitted.model, fitted.notes)


def load_model(path: File) -> Model:
    """Read a model that `Model.save` or `segtool fit` wrote."""
    return Model(modes.load_model(Path(path)))


def validate(
    image: Image,
    *,
    max_k: int | None = None,
    config: Config = None,
    mask: Image | None = None,
    mode: str | None = None,
    scale: Scale = None,
    seed: int | None = None,
) -> Validation:
    """Rank the stable levels of the tree that `segment_hier` finds, each with its range of λ."""
    settings = resolve(config, max_k=max_k, mode=mode, scale=scale, seed=seed)
    with single_threaded():
        return validate_model(fit_model(planes_of(image, mask, settings), "hier", settings).model)


def extract_features(image: Image, *, config: Config = None, mask: Image | None = None) -> Features:
    """Return an image's channels and site histograms, at the resolution at which it would be segmented."""
    settings = resolve(config)
    with single_threaded():
        return whole_features(planes_of(image, mask, settings), settings)[2]


def score(
    labels: Image | Segmentation,
    truth: Image,
    *,
    match: "Match | None" = None,
    ignore: int | None = None,
    regions: bool = False,
    zero_is_class: bool = False,
) -> "Score | Scores":
    """Compare labels with ground truth, or with a list of truths. Two folders give `Scores`, by name and in total.

    Pixels whose truth is `ignore` are left out, and so are those labelled 0 unless `zero_is_class`. With `regions`,
    each connected region of the labels is a segment of its own. `match` is each, once or none; by default it follows
    the run, as in the command.
    """
    from segtool.engine.scoring import Rules, score_folders, score_pair
    from segtool.runs.matching import usual_match

    found, true = path_or_array(labels.labels if isinstance(labels, Segmentation) else labels), path_or_array(truth)
    guided = isinstance(labels, Segmentation) and labels.mode == "guided"
    usual = "each" if regions else "none" if guided else usual_match(found) if isinstance(found, Path) else "each"
    rules = Rules(ignore, regions, zero_is_class, match or usual)
    if isinstance(found, Path) and isinstance(true, Path) and found.is_dir() and true.is_dir():
        return score_folders(found, true, rules)
    return score_pair(found, true, rules)


def _segment(image: Image, mask: Image | None, method: Method, settings: Settings, jobs: int | None) -> Segmentation:
    with single_threaded():
        planes = kept_planes(image, mask, settings)
        fitted = fit_model(planes, method, settings, reusable=False)
        labelling = Labelling(
            fitted.model, planes, settings, fitted.initial, reusable=False, lightings=fitted.lightings
        )
        result = segmentation(labelling, jobs, fitted.notes)
    areas = (np.count_nonzero(result.labels == label) for label in range(1, result.k + 1))
    return replace(result, notes=result.notes + lost_classes(areas))
