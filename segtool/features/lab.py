"""From sRGB to CIE Lab, by interpolation in a table.

The table and the arithmetic are those of OpenCV's float `RGB2Lab`, on which saved models rest. OpenCV itself fills the
table anew in each process, which takes longer than segmenting a photograph.
"""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from segtool.data.arrays import Float32, Int32, Int64
from segtool.numerics.compiler import callee, kernel

CELLS = 32  # of the table, along each of red, green and blue
NODES = CELLS + 2  # the last has no weight, and lets a value of 1 begin a cell like any other
PLACES = 16  # that are told apart within a cell
ONE = 2**14  # inputs and table entries are whole numbers of 1 / ONE of their range
UNUSED_BITS = 5  # of an input: ONE is CELLS × PLACES × 2⁵
RANGES, LOWEST = (100, 256, 256), (0, -128, -128)  # of L, a and b
FIELD_BITS = 20  # L, a and b share a 64-bit word, with room for the first interpolation
BATCH = 400  # pixels, whose working arrays stay in the fastest cache

TABLE = Path(__file__).with_name("lab_table.npy")  # (L a b, blue, green, red); calibration/lab_table.py writes it


def lab_planes(rgb: Float32) -> tuple[Float32, ...]:
    """Return the planes of L, a and b in hundreds, from (rows, cols, 3) values that are clipped to 0..1."""
    rows, cols, _ = rgb.shape
    lab = tuple(np.empty((rows, cols), np.float32) for _ in range(3))
    places, edges = np.empty((4, BATCH), np.int32), np.empty((4, BATCH), np.int64)
    light, a, b = (plane.ravel() for plane in lab)
    _interpolate(rgb.reshape(3 * rows * cols), light, a, b, _table(), places, edges)
    return lab


@cache
def _table() -> Int64:
    """Return L, a and b as one word for every node of a flattened (blue, green, red) cube."""
    light, a, b = np.pad(np.load(TABLE), [(0, 0)] + [(0, 1)] * 3).astype(np.int64)
    return (light + (a << FIELD_BITS) + (b << 2 * FIELD_BITS)).ravel()


@callee
def _place(value: Any) -> Any:
    """Return the position along one axis of the table, in 1 / PLACES of a cell."""
    clipped = min(value, np.float32(1)) if value > 0 else np.float32(0)
    return np.int32(np.rint(clipped * np.float32(ONE))) >> UNUSED_BITS


@callee
def _between(first: Any, second: Any, place: Any) -> Any:
    """Return PLACES times the value at a place between two nodes."""
    return first * PLACES + (second - first) * (place % PLACES)


@callee
def _field(word: Any, channel: int) -> Any:
    return np.int32((word >> (channel * FIELD_BITS)) % 2**FIELD_BITS)


@callee
def _finish(edges: Int64, places: Int32, channel: int, span: int, lowest: int, out: Float32) -> None:
    """Interpolate one channel along green and blue, between the four edges of each pixel's cell."""
    for pixel in range(len(out)):
        green, blue = places[1, pixel], places[2, pixel]
        near = np.int32(_between(_field(edges[0, pixel], channel), _field(edges[1, pixel], channel), green))
        far = np.int32(_between(_field(edges[2, pixel], channel), _field(edges[3, pixel], channel), green))
        entry = np.int32(_between(near, far, blue) + PLACES**3 // 2) // PLACES**3
        out[pixel] = (np.float32(np.int32(entry)) * np.float32(span / ONE) + np.float32(lowest)) * np.float32(0.01)


@kernel("void(f4[::1], f4[::1], f4[::1], f4[::1], i8[::1], i4[:, ::1], i8[:, ::1])")
def _interpolate(
    rgb: Float32, light: Float32, a: Float32, b: Float32, table: Int64, places: Int32, edges: Int64
) -> None:
    """The look-ups have a loop of their own, so that the other loops use vector instructions."""
    for start in range(0, len(light), BATCH):
        part = slice(start, start + BATCH)
        count, colours = len(light[part]), rgb[3 * start :]
        for pixel in range(count):
            red, green, blue = (
                _place(colours[3 * pixel]),
                _place(colours[3 * pixel + 1]),
                _place(colours[3 * pixel + 2]),
            )
            places[0, pixel], places[1, pixel], places[2, pixel] = red, green, blue
            places[3, pixel] = (blue // PLACES * NODES + green // PLACES) * NODES + red // PLACES
        for pixel in range(count):
            along, corner = places[0, pixel], np.uint32(places[3, pixel])
            for edge in range(4):
                node = corner + np.uint32((edge // 2 * NODES + edge % 2) * NODES)
                edges[edge, pixel] = _between(table[node], table[node + np.uint32(1)], along)
        _finish(edges, places, 0, RANGES[0], LOWEST[0], light[part])
        _finish(edges, places, 1, RANGES[1], LOWEST[1], a[part])
        _finish(edges, places, 2, RANGES[2], LOWEST[2], b[part])
