"""The colour of each class.

The first five are from Okabe and Ito's set for colour-blind readers. Each later one is the candidate that lies farthest
from all before it, where two colours are only as far apart as they look to the reader who confuses them most.
"""

from functools import cache

import numpy as np

from segtool.data.arrays import Array, Float64, UInt8
from segtool.data.legend import Legend

NO_DATA = (0, 0, 0)
# Their sky blue and orange are left out: as tints, they look like blue and vermilion on a brighter part of the image.
OKABE_ITO = ((0, 114, 178), (213, 94, 0), (240, 228, 66), (0, 158, 115), (204, 121, 167))

# Linear RGB as it looks with normal vision, protanopia, deuteranopia and tritanopia (Machado, Oliveira and Fernandes).
VISIONS = (
    ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    ((0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)),
    ((0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)),
    ((1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)),
)

# Ottosson's Oklab, in which distance follows perceived difference: linear RGB to cones, and their cube roots to Lab.
TO_CONES = ((0.4122, 0.5363, 0.0514), (0.2119, 0.6807, 0.1074), (0.0883, 0.2817, 0.6300))
TO_OKLAB = ((0.2105, 0.7936, -0.0041), (1.9780, -2.4286, 0.4506), (0.0259, 0.7828, -0.8087))
GAMMA = 2.2

CANDIDATE_STEPS = 12  # per primary, which leaves several candidates for each of 255 classes
LEAST_LIGHTNESS = 0.4  # a darker tint looks like a shadow, or like no data
LEAST_CHROMA = 0.07  # a greyer tint does not show on a grey image


@cache
def class_colours(k: int) -> UInt8:
    """Return (k + 1, 3) read-only RGB colours, with row 0 for no data. A class's colour does not depend on k."""
    colours = np.array((NO_DATA, *OKABE_ITO), np.uint8)[: k + 1]
    if len(colours) <= k:
        colours = _extend(colours, k + 1)
    colours.flags.writeable = False
    return colours


def hex_colours(k: int) -> list[str]:
    """Return `class_colours` as #rrggbb."""
    return list(map(as_hex, class_colours(k)))


def colour_table(legend: Legend) -> UInt8:
    """Return the (256, 3) colour of each id: the legend's own where it has one."""
    table = np.zeros((256, 3), np.uint8)
    table[: legend.ids[-1] + 1] = class_colours(legend.ids[-1])
    for label, colour in zip(legend.ids, legend.colours, strict=True):
        if colour:
            table[label] = list(bytes.fromhex(colour[1:]))
    return table


def as_hex(colour: UInt8) -> str:
    """Return an RGB colour as #rrggbb."""
    return "#" + colour.tobytes().hex()


def _extend(colours: UInt8, count: int) -> UInt8:
    pool = np.concatenate([colours, _candidates()])
    looks = _appearances(pool)
    chosen = list(range(len(colours)))
    gaps = np.full(len(pool), np.inf)
    for index in range(count):
        if index == len(chosen):
            chosen.append(int(gaps.argmax()))
        distances = np.square(looks - looks[..., [chosen[index]]]).sum(axis=1)
        gaps = np.minimum(gaps, distances.min(axis=0))
    return pool[chosen]


def _candidates() -> UInt8:
    steps = np.linspace(0, 255, CANDIDATE_STEPS).astype(np.uint8)
    cube = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(-1, 3)
    lightness, a, b = _appearances(cube)[0]
    return cube[(lightness >= LEAST_LIGHTNESS) & (np.hypot(a, b) >= LEAST_CHROMA)]


def _appearances(colours: Array) -> Float64:
    """Return the Oklab coordinates of (n, 3) colours as (visions, 3, n)."""
    seen = np.clip(np.array(VISIONS) @ (colours.T / 255) ** GAMMA, 0, 1)
    return np.array(TO_OKLAB) @ np.cbrt(np.array(TO_CONES) @ seen)
