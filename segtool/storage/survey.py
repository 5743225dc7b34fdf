"""A bounded look at a whole image, from which its range, its fill value and its light are judged."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from segtool.data.arrays import Bool
from segtool.data.raster import Window
from segtool.data.survey import Survey
from segtool.data.windows import split
from segtool.storage.source import Samples

MOST_PIXELS, MOST_SAMPLES = 2**22, 2**24
PATCHES = 16  # each way, of an image that is too large to take whole
PATCH_STEP = 4  # a patch's side is a multiple of this, so that blocks of half its side can be halved
SPARSE = 1 / 4  # where the valid part is less of the area than this, it is surveyed anew


def take_survey(read: Callable[[Window], Samples], area: Window, bands: int, share: float = 1) -> Survey | None:
    """Return the valid part of an area, or patches spread over that part. It is None if no pixel is valid.

    `share` is the part of the usual number of pixels that may be read.
    """
    side = max(PATCHES * PATCH_STEP, math.isqrt(int(share * min(MOST_PIXELS, MOST_SAMPLES / bands))))
    survey = _read_patches(read, area, side)
    if survey.valid is None:
        return survey
    complete = survey.valid.size == area.rows * area.cols
    if not survey.valid.any():
        parts = () if complete else split(area, side)  # the patches may have missed a few valid pixels
        return next(filter(None, (take_survey(read, part, bands, share) for part in parts)), None)
    left, top, cols, rows = cv2.boundingRect(survey.valid.view(np.uint8))
    if not complete:  # the valid part may reach as far as the next patch
        (first_row, end_row), (first_col, end_col) = (
            (int(np.r_[span.start, places][start]), int(np.r_[places, span.stop][start + length]))
            for span, places, start, length in zip(
                area.slices, (survey.rows, survey.cols), (top, left), (rows, cols), strict=True
            )
        )
        closer = Window(first_row, first_col, end_row - first_row, end_col - first_col)
        if closer.rows * closer.cols < SPARSE * area.rows * area.cols:
            return take_survey(read, closer, bands, share)
    down, across = Window(top, left, rows, cols).slices
    return Survey(
        survey.values[down, across], _unless_all(survey.valid[down, across]), survey.rows[down], survey.cols[across]
    )


def _read_patches(read: Callable[[Window], Samples], area: Window, side: int) -> Survey:
    """Read about side × side pixels. An axis that is short enough is taken whole."""
    longest_rows = max(side, side**2 // area.cols)
    down = _spans(area.top, area.rows, longest_rows)
    across = _spans(area.left, area.cols, side**2 // sum(map(len, down)))
    rows, cols = (np.concatenate([np.arange(span.start, span.stop) for span in spans]) for spans in (down, across))
    if len(down) == len(across) == 1:
        samples = read(area)
        return Survey(samples.values, samples.valid, rows, cols)
    values, valid = None, np.ones((len(rows), len(cols)), np.bool_)
    for row, col in np.ndindex(len(down), len(across)):
        height, width = len(down[row]), len(across[col])
        patch = read(Window(down[row].start, across[col].start, height, width))
        if values is None:
            values = np.empty((*valid.shape, patch.values.shape[2]), patch.values.dtype)
        place = Window(row * height, col * width, height, width).slices
        values[place], valid[place] = patch.values, True if patch.valid is None else patch.valid
    assert values is not None
    return Survey(values, _unless_all(valid), rows, cols)


def _spans(start: int, length: int, most: int) -> list[range]:
    if length <= most:
        return [range(start, start + length)]
    side = max(1, most // PATCHES // PATCH_STEP) * PATCH_STEP
    return [range(first, first + side) for first in np.linspace(start, start + length - side, PATCHES, dtype=int)]


def _unless_all(valid: Bool) -> Bool | None:
    return None if valid.all() else valid
