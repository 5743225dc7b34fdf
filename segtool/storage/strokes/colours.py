"""Finding the colours of strokes that were painted on a transparent or plain ground, or on a copy of the image.

A soft brush or JPEG blends a stroke's colour with its ground. So the classes are taken from the cores of the strokes:
the pixels that have no neighbour whose colour is further from that ground than their own.
"""

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32, Int64, UInt8
from segtool.frozen import frozen

VISIBLE = 40  # distances are in RGB; a pixel that is nearer than this to its ground is not painted
NOISE = 6  # by which neighbours of one colour may differ
SOFT_SPREAD = 90  # the cores of one soft or compressed brush lie within this of its commonest colour
LEAST_SHARE = 0.01  # of the soft cores, for a colour to be a class
LEAST_OPACITY = 0.6  # of a pixel that counts as painted
MOSTLY = 0.5
PLAIN_SHARE = 0.75  # a colour that covers this much is the ground, even if it is no grey
# Strokes differ from a picture in that their blends lie only along their edges.
SOFT_EDGE = 11  # the side of the square about a painted pixel that must be painted too, for it to lie within a stroke
LEAST_PURE = 0.05  # pixels of a brush's own colour, as a share of all that are painted
PURE_WITHIN = 0.9  # and as a share of those that lie within a stroke
MOST_SOFT_CLASSES = 24
SURVEY_PIXELS = 2**16
MOST_CORES = 2**18  # painted pixels that are asked whether they are cores
NEIGHBOURS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


@frozen
class ColourStrokes:
    """The classes of a picture of strokes."""

    colours: UInt8  # (classes, 3)
    values: UInt8  # (rows, cols): each pixel's class, from 1, or 0


def find_strokes(picture: UInt8, opaque: Bool | None, image: UInt8 | None) -> ColourStrokes | None:
    """Return the strokes of an RGB picture, or None if it is not made of strokes. `image` is what was painted on."""
    ground = None if opaque is not None and not opaque.all() else _ground(picture, image)
    painted = opaque if ground is None else _differs(picture, ground)
    values = np.zeros(picture.shape[:2], np.uint8)
    if painted is None or not painted.any():
        is_blank = ground is None or np.ptp(picture, axis=(0, 1)).max() < VISIBLE
        return ColourStrokes(np.empty((0, 3), np.uint8), values) if is_blank else None
    if ground is not None and not _is_untouched(picture[~painted], ground[~painted]):
        return None
    places = np.flatnonzero(painted)
    colours, are_exact = _brushes(picture, ground, painted, places[:: 1 + len(places) // MOST_CORES])
    if not 0 < len(colours) <= (255 if are_exact else MOST_SOFT_CLASSES):
        return None
    true_to_colour = 0
    for part in np.array_split(places, 1 + len(places) // MOST_CORES):
        where = np.unravel_index(part, painted.shape)
        distinct, index = np.unique(_packed(picture[where]), return_inverse=True)
        distances = _distance(_unpacked(distinct)[:, None], colours)
        nearest, distance = distances.argmin(1)[index], distances.min(1)[index]
        reach = SOFT_SPREAD if ground is None else (1 - LEAST_OPACITY) * _distance(ground[where], colours[nearest])
        values[where] = (nearest + 1) * (distance <= np.minimum(reach, SOFT_SPREAD))
        true_to_colour += int(np.count_nonzero(distance < VISIBLE / 2))
    inner = np.count_nonzero(cv2.erode(painted.view(np.uint8), np.ones((SOFT_EDGE, SOFT_EDGE), np.uint8)))
    are_pure = true_to_colour >= max(LEAST_PURE * len(places), PURE_WITHIN * inner)
    return ColourStrokes(colours, values) if are_pure else None


def _ground(picture: UInt8, image: UInt8 | None) -> UInt8:
    """Return what each pixel showed before it was painted."""
    step = max(1, int(np.sqrt(picture[..., 0].size / SURVEY_PIXELS)))
    survey = picture[::step, ::step]
    distinct, counts = np.unique(_packed(survey), return_counts=True)
    commonest = _unpacked(distinct[counts.argmax()])
    plain = float(np.mean(_distance(survey, commonest) < NOISE))
    if image is not None and np.mean(_distance(survey, image[::step, ::step]) < VISIBLE / 2) > max(MOSTLY, plain):
        return image
    greys = np.mean(np.ptp(survey, axis=2) < NOISE)
    if plain > PLAIN_SHARE or (np.ptp(commonest) < NOISE and plain > MOSTLY * greys):
        return np.broadcast_to(commonest, picture.shape)
    if greys > MOSTLY:  # a grey copy of the image, with another contrast or depth
        return np.broadcast_to(picture.min(2, keepdims=True), picture.shape)
    return np.broadcast_to(np.uint8(0), picture.shape)  # all is painted, but what is black


def _is_untouched(unpainted: UInt8, ground: UInt8) -> bool:
    """Whether what lies between the strokes is the ground itself, and not just dark or pale parts of a picture."""
    step = 1 + len(unpainted) // SURVEY_PIXELS
    return not len(unpainted) or bool(np.mean(_distance(unpainted[::step], ground[::step]) < VISIBLE / 3) > PLAIN_SHARE)


def _differs(picture: UInt8, ground: UInt8) -> Bool:
    return np.stack([_distance(*rows) >= VISIBLE for rows in zip(picture, ground, strict=True)])


def _brushes(picture: UInt8, ground: UInt8 | None, painted: Bool, places: Int64) -> tuple[UInt8, bool]:
    """Return the classes' colours as seen at some painted places, and whether the picture holds just those."""
    rows, cols = np.unravel_index(places, painted.shape)
    own, alike, is_core = picture[rows, cols], np.zeros(len(places), int), np.ones(len(places), bool)
    for down, right in NEIGHBOURS:
        there = np.clip(rows + down, 0, painted.shape[0] - 1), np.clip(cols + right, 0, painted.shape[1] - 1)
        alike += painted[there] & (_distance(picture[there], own) <= NOISE)
        if ground is not None:
            below = ground[rows, cols]
            is_core &= ~painted[there] | (_distance(picture[there], below) <= _distance(own, below) + NOISE)
    distinct, index, counts = np.unique(_packed(own), return_inverse=True, return_counts=True)
    colours = _unpacked(distinct)
    if len(distinct) <= 255 and np.all(np.bincount(index, is_core) >= counts / 3) and _are_apart(colours):
        return colours, True
    votes = np.bincount(index, is_core & (alike > 0))
    least = LEAST_SHARE * votes.sum()
    chosen: list[UInt8] = []
    while votes.any() and len(chosen) <= MOST_SOFT_CLASSES:
        commonest = colours[votes.argmax()]
        near = _distance(colours, commonest) < SOFT_SPREAD
        if votes[near].sum() >= least:
            chosen.append(commonest)
        votes[near] = 0
    return np.array(chosen, np.uint8).reshape(-1, 3), False


def _are_apart(colours: UInt8) -> bool:
    """A transparent ground's soft edges are rounded to colours beside the brush's."""
    return np.count_nonzero(_distance(colours[:, None], colours) <= 2 * NOISE) == len(colours)


def _distance(one: Array, other: Array) -> Float32:
    steps = np.subtract(one, other, dtype=np.float32)
    return np.sqrt(np.einsum("...c,...c->...", steps, steps))


def _packed(colours: UInt8) -> Int64:
    return colours @ np.array([65536, 256, 1])


def _unpacked(packed: Array) -> UInt8:
    return (packed[..., None] >> np.array([16, 8, 0])).astype(np.uint8)
