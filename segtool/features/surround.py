"""A blank surround: one exact value around a picture, as left by padding, turning or a round field of view."""

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32
from segtool.data.survey import Survey

SIDE = 7  # a blank area is at least this wide, which the dark pixels of a texture are not
REACH = SIDE - 1  # of the pixels on which it depends whether one is blank
CORNER, LEAST_CORNERS = 4, 3  # a surround fills squares of this side in so many corners; a burnt-out sky fills two
LEAST_SHARE = 0.05  # of the frame; a thin rim deserves no class
LEAST_PICTURE = 48**2  # pixels
SOLID = 0.9  # the share of its convex hull that the picture fills; particles on a plain ground fill less
MOST_FLAT = 0.5  # the share of the picture's pixels that equal the next; more, and flat tones are its classes
ABRUPT = 1 / 3  # at its rim, the picture has this share of its usual difference from the surround; a glow has less


def find_surround(survey: Survey) -> Float32 | None:
    """Return the samples of an image's blank surround, if it has one."""
    ends = np.s_[:CORNER], np.s_[-CORNER:]
    corners = [survey.values[rows, cols] for rows in ends for cols in ends]
    for value in (corners[0][0, 0], corners[1][0, 0]):
        if sum(np.all(corner == value) for corner in corners) >= LEAST_CORNERS:
            blank = blank_pixels(survey.values, survey.valid, value)
            return value.astype(np.float32) if _surrounds(blank, survey, value) else None
    return None


def blank_pixels(pixels: Array, valid: Bool | None, value: Array) -> Bool:
    """Return where a tile is blank. Within `REACH` of an edge that is not the image's, that may be wrong."""
    equal = np.ones(pixels.shape[:2], np.bool_)
    for band, sample in enumerate(value):
        equal &= pixels[..., band] == sample
    if valid is not None:
        equal |= ~valid
    wide = cv2.morphologyEx(equal.view(np.uint8), cv2.MORPH_OPEN, np.ones((SIDE, SIDE), np.uint8)).view(np.bool_)
    return wide if valid is None else wide & valid


def _surrounds(blank: Bool, survey: Survey, value: Array) -> bool:
    picture = ~blank if survey.valid is None else survey.valid & ~blank
    area = np.count_nonzero(picture)
    if area < LEAST_PICTURE or blank.mean() < LEAST_SHARE:
        return False
    outlines, _ = cv2.findContours((~blank).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if np.count_nonzero(~blank) < SOLID * cv2.contourArea(cv2.convexHull(np.concatenate(outlines))):
        return False
    values = survey.values
    if np.mean(np.all(values[:, 1:][picture[:, 1:]] == values[:, :-1][picture[:, 1:]], axis=1)) > MOST_FLAT:
        return False
    rim = picture & cv2.dilate(blank.view(np.uint8), np.ones((SIDE, SIDE), np.uint8)).view(np.bool_)
    if not rim.any():
        return False
    at_rim, overall = (np.median(np.abs(values[part] - value.astype(np.float64)).max(1)) for part in (rim, picture))
    return bool(at_rim >= ABRUPT * overall)
