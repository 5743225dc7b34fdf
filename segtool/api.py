"""The Python functions. They write nothing but a model that is saved, and never change an array that they are given.

An image or a mask is a path, or an array of (rows, cols) or (rows, cols, bands) in RGB order. `config` is a preset's
name, a YAML file, or a mapping such as `{"anneal.cooling": 0.8}`; an argument such as `k` overrides it. `jobs` is the
most cores that a large image's tiles may use. Bad input raises a `SegtoolError`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from segtool import modes
from segtool.data import model as data
from segtool.data.features import Features
from segtool.data.hierarchy import Validation
from segtool.data.raster import Raster
from segtool.engine.features import whole_features
from segtool.engine.fitting import check_bands, fit_model
from segtool.engine.results import Labelling, Segmentation, lost_classes
from segtool.engine.validation import validate_raster
from segtool.errors import InputError, SettingsError
from segtool.parallel.threads import single_threaded
from segtool.parallel.workers import usable_cores
from segtool.settings.resolve import changed, check_for_labelling
from segtool.settings.root import Settings
from segtool.storage import model_file
from segtool.storage.images import open_raster, read_raster
from segtool.storage.inputs import find_inputs

if TYPE_CHECKING:
    from segtool.data.scores import Score, Scores

File: TypeAlias = str | PathLike[str]
Image: TypeAlias = File | ArrayLike
Config: TypeAlias = File | Mapping[str, Any] | Settings | None
K: TypeAlias = int | Literal["auto"] | None


def segment_pdc(
    image: Image,
    k: K = None,
    *,
    config: Config = None,
    mask: Image | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Find k flat classes by parametric distributional clustering. Without k, it is chosen from the image."""
    return _segment(image, mask, "pdc", _settings(config, {"k": k, "seed": seed}), _cores(jobs))


def segment_hier(
    image: Image,
    k: K = None,
    *,
    max_k: int | None = None,
    config: Config = None,
    mask: Image | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Find a tree of nested segmentations with up to `max_k` leaves. The labels are its level k."""
    return _segment(image, mask, "hier", _settings(config, {"k": k, "seed": seed, "hier.max_k": max_k}), _cores(jobs))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A set of classes, whose ids mean the same in every image. `fit` and `load_model` make one."""

    _model: data.Model
    notes: tuple[str, ...] = ()  # of the fit; they are not saved

    def __repr__(self) -> str:
        return f"Model(method={self.method!r}, k={self.k})"

    @property
    def k(self) -> int:
        """The number of classes."""
        return self._model.k

    @property
    def method(self) -> data.Method:
        """The solver that found them."""
        return self._model.method

    @property
    def settings(self) -> Settings:
        """The settings of the fit."""
        return self._model.settings

    def save(self, path: File) -> None:
        """Write the .npz file that `load_model` and `segtool apply` read."""
        model_file.save_model(self._model, Path(path))

    def apply(
        self, image: Image, *, config: Config = None, mask: Image | None = None, jobs: int | None = None
    ) -> Segmentation:
        """Label an image. `config` may change the model's settings for input and tiling, and `refine.min_size`."""
        model, settings = self._model, _settings(config, {}, self.settings)
        check_for_labelling(model.settings, settings)
        raster = _kept_raster(image, mask, settings)
        check_bands(raster.info, model.bands, model.is_rgb, "the model")
        return Labelling(model, raster, None, settings, _cores(jobs)).segmentation()


def fit(
    images: Image | Iterable[Image],
    k: K = None,
    *,
    method: data.Method = "pdc",
    max_k: int | None = None,
    config: Config = None,
    mask: Image | list[Image | None] | None = None,
    seed: int | None = None,
) -> Model:
    """Find one set of classes in a bounded sample of some images.

    `images` is a list of arrays and paths, one array, or a file, folder or pattern as the command takes it. `mask` is
    one for all images, or a list with one for each.
    """
    if method not in get_args(data.Method):
        raise SettingsError(f"method: expected pdc or hier, not {method!r}")
    settings = _settings(config, {"k": k, "seed": seed, "hier.max_k": max_k})
    with single_threaded():
        rasters = [_light_raster(image, its_mask, settings) for image, its_mask in _with_masks(images, mask)]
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
    seed: int | None = None,
) -> Validation:
    """Rank the stable levels of the tree that `segment_hier` finds, each with its range of λ."""
    settings = _settings(config, {"seed": seed, "hier.max_k": max_k})
    with single_threaded():
        return validate_raster(_raster(image, mask, settings), settings)


def extract_features(image: Image, *, config: Config = None, mask: Image | None = None) -> Features:
    """Return an image's channels and site histograms, at the resolution at which it would be segmented."""
    settings = _settings(config, {})
    with single_threaded():
        return whole_features(_raster(image, mask, settings), settings)[2]


def score(
    labels: Image | Segmentation,
    truth: Image,
    *,
    ignore: int | None = None,
    regions: bool = False,
    zero_is_class: bool = False,
) -> "Score | Scores":
    """Compare labels with ground truth, or with a list of truths. Two folders give `Scores`, by name and in total.

    Pixels whose truth is `ignore` are left out, and so are those labelled 0 unless `zero_is_class`. With `regions`,
    each connected region of the labels is a segment of its own.
    """
    from segtool.engine.scoring import Rules, score_folders, score_pair

    rules = Rules(ignore, regions, zero_is_class)
    found, true = _path_or_array(labels.labels if isinstance(labels, Segmentation) else labels), _path_or_array(truth)
    if isinstance(found, Path) and isinstance(true, Path) and found.is_dir() and true.is_dir():
        return score_folders(found, true, rules)
    return score_pair(found, true, rules)


def _segment(image: Image, mask: Image | None, method: data.Method, settings: Settings, cores: int) -> Segmentation:
    with single_threaded():
        raster = _kept_raster(image, mask, settings)
        fitted = fit_model([raster], method, settings)
        result = Labelling(fitted.model, raster, fitted.initial, settings, cores).segmentation(fitted.notes)
    areas = (np.count_nonzero(result.labels == label) for label in range(1, result.k + 1))
    return replace(result, notes=result.notes + lost_classes(areas))


def _settings(config: Config, arguments: dict[str, Any], base: Settings | None = None) -> Settings:
    settings = base or Settings()
    if isinstance(config, Settings):
        settings = config
    elif isinstance(config, Mapping):
        settings = changed(settings, config)
    elif isinstance(config, str | PathLike):
        from segtool.storage.config import read_config

        settings = read_config(config if isinstance(config, str) else Path(config), settings)
    elif config is not None:
        raise SettingsError(f"config: expected a preset's name, a file or a mapping, not {type(config).__name__}")
    return changed(settings, {key: value for key, value in arguments.items() if value is not None})


def _cores(jobs: int | None) -> int:
    if jobs is not None and not (isinstance(jobs, int | np.integer) and jobs >= 1):
        raise SettingsError(f"jobs: expected a whole number from 1 up, not {jobs!r}")
    return min(jobs or usable_cores(), usable_cores())


def _path_or_array(given: Any) -> Any:
    return Path(given) if isinstance(given, str | PathLike) else given


def _raster(image: Image, mask: Image | None, settings: Settings) -> Raster:
    return read_raster(_path_or_array(image), settings.input, _path_or_array(mask))


def _kept_raster(image: Image, mask: Image | None, settings: Settings) -> Raster:
    """Return a raster that a result may read later, when the caller has reused its arrays."""

    def own(given: Any) -> Any:
        return given.copy() if isinstance(given, np.ndarray) and not isinstance(given, np.memmap) else given

    return _raster(own(image), own(mask), settings)


def _light_raster(image: Image, mask: Image | None, settings: Settings) -> Raster:
    """Return a raster that holds no pixels of its own, if it can be read again from files."""
    if isinstance(image, str | PathLike) and isinstance(mask, str | PathLike | None):
        return open_raster(Path(image), settings.input, _path_or_array(mask)).closed
    return _raster(image, mask, settings)


def _with_masks(images: Any, mask: Any) -> list[tuple[Image, Image | None]]:
    if isinstance(images, str | PathLike):
        mask_file = Path(mask) if isinstance(mask, str | PathLike) else None
        found = find_inputs([str(Path(images))], mask_file, names_matter=False).inputs
        for problem in filter(None, (one.problem for one in found)):
            raise InputError(problem)
        images, mask = [one.path for one in found], [one.mask for one in found] if mask_file else mask
    several = isinstance(images, Iterable) and getattr(images, "ndim", 4) == 4
    images = list(images) if several else [images]
    masks = mask if isinstance(mask, list | tuple) else [mask] * len(images)
    if len(masks) != len(images):
        raise InputError(f"there are {len(images)} images but {len(masks)} masks; give one for all, or one for each")
    return list(zip(images, masks, strict=True))
