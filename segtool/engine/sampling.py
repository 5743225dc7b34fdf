"""The bounded sample of pixels on which a model is fitted."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import ceil_div, crop, read_all, within
from segtool.errors import InputError
from segtool.modes.base import Sample
from segtool.settings.root import Settings

# Four site windows wide. The default sample has 152 such patches, so a class with 2% of the area gets three.
PATCH_SIDE = 128
PATCH_PIXELS = PATCH_SIDE**2
PATCH_SHARE = 5 / 8  # of the budget, since patches cost more per pixel: they are laid out with gaps between them
# Steps of 1/ρ and 1/ρ², with ρ the plastic number, cover a square evenly however soon they stop.
EVEN_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


def draw_sample(rasters: Sequence[Raster], settings: Settings) -> Sample:
    """Take whole images if they fit `tiling.sample_pixels`, and otherwise patches spread over all of them.

    Images are opened one at a time. Of very many, only those are opened from which a patch is taken.
    """
    rng = np.random.default_rng(settings.seed)
    areas, budget = _choose_images(rasters, settings.tiling.sample_pixels, rng)
    # Each image gets a patch, and the rest of the budget is shared by area.
    least = {index: min(area, PATCH_PIXELS) for index, area in areas.items()}
    spare, wanted = max(0, budget - sum(least.values())), max(1, sum(areas.values()) - sum(least.values()))
    tiles: list[Tile] = []
    for index, area in sorted(areas.items()):
        raster = rasters[index]
        share = least[index] + (area - least[index]) * spare // wanted
        if share >= area:
            found = list(filter(has_data, [read_all(raster)]))
        else:
            found = draw_patches(raster, share // PATCH_PIXELS, rng)
        if not found:
            raise no_valid_pixel(raster.info)
        tiles += found
    return Sample(tuple(tiles), whole=len(rasters) == 1 and sum(areas.values()) <= budget)


def draw_patches(raster: Raster, count: int, rng: np.random.Generator) -> list[Tile]:
    """Return up to `count` patches that hold valid pixels, spread evenly over the valid part of an image."""
    info = raster.info
    rows = min(info.rows, max(PATCH_SIDE, PATCH_PIXELS // info.cols))
    cols = min(info.cols, PATCH_PIXELS // rows)
    across = ceil_div(info.cols, cols)
    order = _even_order(ceil_div(info.rows, rows), across, rng)
    found: dict[int, Tile] = {}  # by place in the order
    tried = 0
    while len(found) < count and tried < len(order):
        batch = order[tried : tried + max(count, tried)]
        for place in np.argsort(batch):  # files are quickest to read from the top down
            row, col = divmod(int(batch[place]), across)
            window = Window(min(row * rows, info.rows - rows), min(col * cols, info.cols - cols), rows, cols)
            if has_data(tile := raster.read(window)):
                found[tried + place] = crop(tile, within(window, window))  # a view would keep its image in memory
        tried += len(batch)
    return [found[place] for place in sorted(found)[:count]]


def no_valid_pixel(info: RasterInfo) -> InputError:
    """Return the error for an image that is all nodata."""
    return InputError(f"{info.name} has no valid pixel: all are transparent, nodata, NaN or masked out")


def has_data(tile: Tile) -> bool:
    """Whether any pixel is valid."""
    return tile.valid is None or bool(tile.valid.any())


def _choose_images(rasters: Sequence[Raster], most: int, rng: np.random.Generator) -> tuple[dict[int, int], int]:
    """Return the area of each chosen image by its index, and the pixels that may be taken from them.

    All are chosen if they fit whole. Otherwise a random few are, as many as can have a patch each.
    """
    budget, total, needed = int(most * PATCH_SHARE), 0, 0
    opened, patched = {}, {}
    for index in rng.permutation(len(rasters)).tolist():
        info = rasters[index].info
        opened[index] = area = info.rows * info.cols
        total, needed = total + area, needed + min(area, PATCH_PIXELS)
        if needed <= budget:
            patched[index] = area
        elif total > most:
            break
    return (opened, most) if total <= most else (patched, budget)


def _even_order(rows: int, cols: int, rng: np.random.Generator) -> Array:
    """Order a grid's cells, given as flat indices, so that the first few of any number are spread evenly."""
    points = (rng.random(2) + np.arange(rows * cols)[:, None] * EVEN_STEPS) % 1
    visited = (points * (rows, cols)).astype(np.int64) @ (cols, 1)
    cells = np.concatenate([visited, rng.permutation(rows * cols)])  # then those that were stepped over
    return cells[np.sort(np.unique(cells, return_index=True)[1])]
