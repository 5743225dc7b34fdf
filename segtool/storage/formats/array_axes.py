"""What the axes of a bare array are. It has no tags, so only its shape can tell, and a note says what was taken."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import Stack
from segtool.errors import InputError
from segtool.storage.limits import MAX_BANDS
from segtool.storage.source import Contents, Reading, Source, array_source, chosen_planes, in_any_band

COLOUR_BANDS = 4  # a first axis up to this long holds bands, and a longer one planes
NARROW = 16  # a last axis up to this long holds bands: no image is so narrow
WORDS = {"T": "time", "Z": "depth", "Y": "rows", "X": "cols", "C": "bands"}
WAY_OUT = "give a stack as (depth, rows, cols, 1), and bands as (1, rows, cols, bands)"


def array_contents(name: str, array: Array, hidden: Bool | None, reading: Reading) -> Contents:
    """Wrap an array of two to five axes without copying it. `hidden` has its shape, and marks what is not valid."""
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} holds values of type {array.dtype}; an image holds real numbers")
    if not 2 <= array.ndim <= 5 or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; an image is (rows, cols) or (rows, cols, bands), not empty")
    axes = _axes(name, array.shape, reading)
    lengths = {axis: length for axis, length in zip(axes, array.shape, strict=True) if length > 1}
    stacked = "".join(axis for axis in "TZ" if axis in lengths)
    obvious = axes == "YX" or (axes == "YXC" and min(array.shape) <= NARROW) or (array.ndim > 3 and not stacked)
    notes = () if reading.indices or (obvious and "CY" not in axes) else (_what_was_taken(array.shape, axes),)
    values, hidden = _in_order(array, axes), None if hidden is None else _in_order(hidden, axes)
    planes = chosen_planes(name, values.shape[0] * values.shape[1], reading.page)
    stack = Stack(stacked, tuple(lengths[axis] for axis in stacked)) if len(planes) > 1 else None

    def plane(index: int) -> Source:
        place = divmod(planes[index], values.shape[1])
        source = array_source(name, values[place], None if hidden is None else ~in_any_band(hidden[place]))
        return replace(source, notes=notes, stack=stack)

    return Contents(len(planes), plane)


def _in_order(array: Array, axes: str) -> Array:
    """Return a view as (time, depth, rows, cols, bands)."""
    absent = "".join(axis for axis in "TZYXC" if axis not in axes)
    return np.einsum(f"{absent}{axes}->TZYXC", array[(None,) * len(absent)])


def _axes(name: str, shape: tuple[int, ...], reading: Reading) -> str:
    """Return a letter for each axis."""
    if len(shape) == 2:
        return "YX"
    leading, (first, rows, last) = "TZ"[5 - len(shape) :], shape[-3:]
    if reading.indices:  # a map of classes has one band, or a colour's
        return leading + "YXC" if last <= COLOUR_BANDS or len(shape) == 5 else "TZYX"[-len(shape) :]
    if min(rows, last) <= NARROW:
        return leading + "YXC"
    if first <= COLOUR_BANDS and (leading or (reading.page or 1) == 1):
        return leading + "CYX"
    if len(shape) == 5 or (leading and shape[0] == 1) or _has_bands_last(first, rows, last, reading):
        return leading + "YXC"
    if reading.bands not in ((), (1,)):
        return leading + "CYX"
    if rows == last or last > MAX_BANDS or 2 * first <= min(rows, last):
        return "TZYX"[-len(shape) :]
    raise InputError(f"{name} has shape {shape}, whose first axis may be depth or whose last may be bands; {WAY_OUT}")


def _has_bands_last(first: int, second: int, last: int, reading: Reading) -> bool:
    """Images are often square, and otherwise larger than their number of bands or planes."""
    if second == last or (last > MAX_BANDS and not reading.bands):
        return False
    return first == second or last < min(first, second)


def _what_was_taken(shape: tuple[int, ...], axes: str) -> str:
    advice = f"; to overrule that, {WAY_OUT}" if len(shape) == 3 else ""
    return f"The array's shape {shape} was taken as ({', '.join(WORDS[axis] for axis in axes)}){advice}."
