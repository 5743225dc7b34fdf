"""Fitting a model to strokes, on a sample that is drawn where they are."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from segtool.data.arrays import Array, Int32, UInt8
from segtool.data.model import Fit
from segtool.data.progress import Progress, silent
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.strokes import Strokes
from segtool.data.windows import grow, split, whole, within
from segtool.engine.choice import Choice, choose_scale
from segtool.engine.fitting import fit_sample
from segtool.engine.light import LitImages, light_images
from segtool.engine.scaling import as_fraction, scaled
from segtool.engine.strokes import scaled_strokes
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.modes.base import Place, Sample
from segtool.modes.guided.labelling import ALIGNMENT
from segtool.modes.guided.views import REACH
from segtool.settings.root import Settings

BLOCK = 128  # pixels; the strokes of such a square are taken or left together
DISTRICT = 8 * BLOCK  # the chosen blocks of such a square are read as one tile
MOST_BLOCKS = 400  # with their margins, these bound the time of a fit
FEW_IMAGES = 16
WHOLE_PIXELS = 1536**2  # one image of no more is taken whole


def fit_guided(
    rasters: Sequence[Raster],
    strokes: Sequence[Strokes | None],
    k: int,
    settings: Settings,
    progress: Progress = silent,
    earlier: Fit | None = None,
) -> Fit:
    """Learn the classes 1..k from the images that have strokes.

    `earlier` is a fit to the same one image under the same settings. All that does not depend on strokes is reused.
    """
    painted = [(rasters[index], own) for index, own in enumerate(strokes) if own]
    if not painted:
        raise InputError("there are no strokes; paint at least two classes")
    images, settings = [raster for raster, _ in painted], replace(settings, k=k)
    if earlier and earlier.model.light and earlier.initial and len(images) == 1:
        lit = LitImages(images, earlier.model.light, settings.input, earlier.lightings)
        scale, features = earlier.model.scale, earlier.initial.features
    else:
        # Pictures that each show one class differ in brightness because their classes do.
        pure = len(painted) > 1 and any(_is_example(*each) for each in painted)
        lit = light_images(images, replace(settings.input, match_exposure=False) if pure else settings.input)
        scale, features = _working_scale(lit[0], settings), None
    working = [scaled_strokes(own, raster.info, as_fraction(scale)) for raster, own in painted]
    infos, rng = [scaled(raster, scale).info for raster in images], np.random.default_rng(settings.seed)
    sample = draw_painted(infos, working, lambda place: scaled(lit[place.image], scale).read(place.window), rng)
    sample = replace(sample, features=features)
    fit = fit_sample(sample, lit, Choice("guided", scale), "guided", settings, progress)
    return fit if len(rasters) == 1 else replace(fit, initial=None)


def _is_example(raster: Raster, strokes: Strokes) -> bool:
    """Whether an image is painted all over with one class, as far as its first district shows."""
    painted = _read(strokes, next(split(whole(raster.info), DISTRICT)))
    return bool(painted.min() == painted.max() > 0)


def _working_scale(raster: Raster, settings: Settings) -> float:
    """The strokes choose the grain, so only a large image is reduced, and only as far as it has no detail."""
    if settings.input.scale == "auto" and raster.info.rows * raster.info.cols <= WHOLE_PIXELS:
        return 1.0
    return choose_scale(raster, replace(settings, mode="textures"))


def draw_painted(
    infos: Sequence[RasterInfo], strokes: Sequence[Strokes], read: Callable[[Place], Tile], rng: np.random.Generator
) -> Sample:
    """Return tiles that hold the strokes, with the surroundings that their features need. None is read yet.

    All arguments are at the working scale. A few images that are no larger than a district are taken whole.
    """
    if len(infos) == 1 and (info := infos[0]).rows * info.cols <= WHOLE_PIXELS:
        place = Place(whole(info), (info.rows, info.cols))
        return Sample(_Tiles(read, [place]), True, (place,), (_read(strokes[0], place.window),))
    found = [_painted_blocks(info, strokes[image], image) for image, info in enumerate(infos)]
    districts = defaultdict(list)
    for image, row, col in _chosen(np.concatenate(found), rng).tolist():
        districts[image, row * BLOCK // DISTRICT, col * BLOCK // DISTRICT].append((row, col))
    places, painted = [], []
    for (image, *_), blocks in districts.items():
        info, corner, far = infos[image], np.min(blocks, 0) * BLOCK, (np.max(blocks, 0) + 1) * BLOCK
        window = grow(Window(*corner.tolist(), *(far - corner).tolist()), REACH, info, ALIGNMENT)
        if len(districts) <= FEW_IMAGES and max(info.rows, info.cols) <= DISTRICT:
            window = whole(info)
        everything, kept = _read(strokes[image], window), np.zeros((window.rows, window.cols), np.uint8)
        for row, col in blocks:
            part = within(Window(row * BLOCK, col * BLOCK, BLOCK, BLOCK), window).slices
            kept[part] = everything[part]
        places.append(Place(window, (info.rows, info.cols), image))
        painted.append(kept)
    return Sample(_Tiles(read, places), False, tuple(places), tuple(painted))


def _read(strokes: Strokes, window: Window) -> UInt8:
    painted = strokes.read(window)
    return np.zeros((window.rows, window.cols), np.uint8) if painted is None else painted


def _painted_blocks(info: RasterInfo, strokes: Strokes, image: int) -> Int32:
    """Return a row (class, image, block's row, block's column) for each class in each block."""
    found = [np.zeros((0, 4), np.int32)]
    for window in split(whole(info), DISTRICT, DISTRICT):
        if (painted := strokes.read(window)) is not None:
            found += [
                np.array([(label, image, *block)], np.int32) for label, *block in _classes_by_block(painted, window)
            ]
    return np.concatenate(found)


def _classes_by_block(painted: UInt8, window: Window) -> Iterator[tuple[int, int, int]]:
    for block in split(window, BLOCK, BLOCK):
        if (part := painted[within(block, window).slices]).any():
            for label in np.flatnonzero(cv2.calcHist([part], [0], None, [255], [1, 256])).tolist():
                yield label + 1, block.top // BLOCK, block.left // BLOCK


def _chosen(found: Int32, rng: np.random.Generator) -> Int32:
    """Return the (image, row, column) of at most MOST_BLOCKS blocks, sorted.

    The classes take turns. Within a class so do the districts, so that a lone stroke is not lost among broad ones.
    """
    found = rng.permutation(found)
    districts = np.c_[found[:, :2], found[:, 2:] * BLOCK // DISTRICT]
    found = found[np.argsort(_turns(districts), kind="stable")]
    blocks = found[np.argsort(_turns(found[:, :1]), kind="stable"), 1:]
    distinct, firsts = np.unique(blocks, axis=0, return_index=True)
    return distinct[np.sort(np.argsort(firsts)[:MOST_BLOCKS])]


def _turns(keys: Array) -> Array:
    """Return how many equal rows come before each row."""
    groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(groups, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return turns


@frozen
class _Tiles(Sequence[Tile]):
    """Each is read when it is asked for, so that only a few are in memory."""

    read: Callable[[Place], Tile]
    places: Sequence[Place]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: int) -> Tile:  # type: ignore[override]
        return self.read(self.places[index])
