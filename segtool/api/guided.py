"""The Python functions that learn from strokes.

Strokes are a path or an array: a map with 0 where nothing is painted and a class's id elsewhere, colours, or GeoJSON.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segtool.api.arguments import (
    Config,
    File,
    Image,
    Names,
    Scale,
    checked_jobs,
    closed_planes,
    kept_planes,
    path_or_array,
    resolve,
)
from segtool.api.results import Segmentation, segmentation
from segtool.data.model import Fit
from segtool.data.raster import Raster
from segtool.engine.labelling import Labelling
from segtool.engine.painted import PaintedImage, fit_painted, painted_example
from segtool.errors import InputError, OutputError
from segtool.parallel.threads import single_threaded
from segtool.settings.root import Settings
from segtool.storage.atomic import replacing
from segtool.storage.inputs import Input
from segtool.storage.strokes.pairing import find_examples, find_stroke_files
from segtool.storage.strokes.reading import read_strokes

Examples: TypeAlias = File | Mapping[str, Any] | None


class Guide:
    """An image that is labelled again and again as strokes are added. Its features are worked out only once."""

    def __init__(
        self,
        image: Image,
        *,
        config: Config = None,
        mask: Image | None = None,
        scale: Scale = None,
        min_size: int | None = None,
        names: Names = None,
        seed: int | None = None,
        jobs: int | None = None,
    ) -> None:
        self._settings = resolve(config, scale=scale, min_size=min_size, names=names, seed=seed)
        self._jobs, self._planes = checked_jobs(jobs), kept_planes(image, mask, self._settings)
        self._earlier: Fit | None = None

    def segment(self, strokes: Image | None, *, examples: Examples = None) -> Segmentation:
        """Label the image with the classes of these strokes, which take the place of any earlier ones."""
        settings, own = self._settings, [] if strokes is None else [_painted(self._planes, strokes, self._settings)]
        with single_threaded():
            others = _examples(examples, settings)
            fit = _fit(own + others, settings, None if others else self._earlier)
            self._earlier = fit
            painted = own[0].strokes(fit.model.legend, settings) if own else ()
            initial = fit.initial if own else None
            labelling = Labelling(
                fit.model, self._planes, settings, initial, painted, lightings=fit.lightings if initial else {}
            )
            return segmentation(labelling, self._jobs, fit.notes)


def segment_guided(
    image: Image,
    strokes: Image | None = None,
    *,
    examples: Examples = None,
    config: Config = None,
    mask: Image | None = None,
    scale: Scale = None,
    min_size: int | None = None,
    names: Names = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Segmentation:
    """Find the classes that were painted. `examples` is a folder as the command takes it, or pictures by class."""
    guide = Guide(image, config=config, mask=mask, scale=scale, min_size=min_size, names=names, seed=seed, jobs=jobs)
    return guide.segment(strokes, examples=examples)


def save_strokes(path: File, strokes: ArrayLike) -> None:
    """Write a map of ids as `--strokes` reads it: a .png file for one plane, or a .tif file for one or several."""
    import imageio.v3 as iio

    path, given = Path(path), np.asarray(strokes)
    ids = given.astype(np.uint8)
    if ids.ndim < 2 or not np.array_equal(ids, given):
        raise InputError("strokes must be a map with ids from 1 to 255, on 0")
    is_tiff = path.suffix.lower() in (".tif", ".tiff")
    if not is_tiff and (path.suffix.lower() != ".png" or ids.ndim > 2):
        raise OutputError(f"{path} must be a .tif file, or a .png file for one plane")
    with replacing(path) as temporary:
        iio.imwrite(
            temporary,
            ids,
            **{"plugin": "tifffile", "photometric": "minisblack", "compression": "zlib"} if is_tiff else {},
        )


def fit_strokes(
    images: Sequence[tuple[Image, Image | None]], strokes: Any, examples: Examples, settings: Settings
) -> Fit:
    """Learn from images with their masks. `strokes` is a list with an entry for each, a folder, or one image's."""
    if isinstance(strokes, str | PathLike) and (Path(strokes).is_dir() or len(images) > 1):
        strokes = _paired_by_name([image for image, _ in images], Path(strokes))
    elif not isinstance(strokes, list | tuple):
        strokes = [None] * len(images) if strokes is None else [strokes]
    if len(strokes) != len(images):
        raise InputError(f"there are {len(images)} images but {len(strokes)} strokes; give None for an image without")
    painted = [
        _painted(closed_planes(image, mask, settings), own, settings)
        for (image, mask), own in zip(images, strokes, strict=True)
        if own is not None
    ]
    return _fit(painted + _examples(examples, settings), settings, None)


def _paired_by_name(images: Sequence[Image], strokes: Path) -> list[Path | None]:
    paths = [Path(image) for image in images if isinstance(image, str | PathLike)]
    if len(paths) < len(images):
        raise InputError(f"{strokes} can be paired only with images that are files; give a list of strokes")
    top = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    inputs = [Input(path.absolute().relative_to(top).as_posix(), path) for path in paths]
    pairs = dict(find_stroke_files(inputs, strokes, None)[1].painted)
    return [pairs.get(image) for image in inputs]


def _painted(planes: Sequence[Raster], strokes: Image, settings: Settings) -> PaintedImage:
    return PaintedImage(planes, read_strokes(path_or_array(strokes), planes, settings.input.page))


def _examples(examples: Examples, settings: Settings) -> list[PaintedImage]:
    pictures: Iterable[tuple[str, Image]] = ()
    if isinstance(examples, Mapping):
        pictures = [
            (name, one) for name, own in examples.items() for one in (own if isinstance(own, list | tuple) else [own])
        ]
    elif examples is not None:
        pictures = find_examples(Path(examples))
    return [painted_example(str(name), path_or_array(picture), settings) for name, picture in pictures]


def _fit(images: Sequence[PaintedImage], settings: Settings, earlier: Fit | None) -> Fit:
    if not images:
        raise InputError("there are no strokes; give some for at least one image, or examples")
    return fit_painted(images, settings, earlier=earlier)
