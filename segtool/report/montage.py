"""A few planes of a stack, side by side in one picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.data.labels import LabelMaps
from segtool.data.raster import Tile
from segtool.data.windows import ceil_div
from segtool.report.overlay import WHITE, display

GAP = 8
CAPTION_SHARE, LEAST_CAPTION = 0.06, 16  # a caption's height: of a plane's width, and in pixels
FONT = cv2.FONT_HERSHEY_SIMPLEX


def montage(
    planes: Sequence[tuple[Tile, LabelMaps]], captions: Sequence[str], most_across: int
) -> tuple[UInt8, LabelMaps]:
    """Return the picture, whose planes share one contrast, and the maps in the same layout, with 0 between planes."""
    first, first_maps = planes[0]
    (rows, cols), down = first.shape, ceil_div(len(planes), most_across)
    across, caption = ceil_div(len(planes), down), max(LEAST_CAPTION, round(CAPTION_SHARE * cols))
    corners = [
        (index // across * (rows + caption) + caption, index % across * (cols + GAP)) for index in range(len(planes))
    ]

    def laid_out(parts: Sequence[Array]) -> Array:
        sheet = np.zeros((down * (rows + caption), across * (cols + GAP) - GAP, *parts[0].shape[2:]), parts[0].dtype)
        for (top, left), part in zip(corners, parts, strict=True):
            sheet[top : top + rows, left : left + cols] = part
        return sheet

    valid = laid_out([np.ones(tile.shape, np.bool_) if tile.valid is None else tile.valid for tile, _ in planes])
    picture = display(Tile(laid_out([tile.pixels for tile, _ in planes]), valid, first.white, first.is_rgb))
    scale = cv2.getFontScaleFromHeight(FONT, caption * 2 // 3)
    for (top, left), words in zip(corners, captions, strict=True):
        cv2.putText(picture, words, (left + 2, top - caption // 4), FONT, scale, WHITE, 1 + caption // 32, cv2.LINE_AA)
    maps = {name: laid_out([maps.present[name] for _, maps in planes]) for name in first_maps.present}
    return picture, LabelMaps(**maps)
