"""What the axes of a bare array are. It has no tags, so its shape and content must tell, and a note says how."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.data.raster import Stack
from segtool.errors import InputError
from segtool.storage.limits import MAX_BANDS
from segtool.storage.source import Contents, Reading, Source, array_source, chosen_planes, in_any_band

COLOUR_BANDS = 4  # a first axis up to this long holds bands, and a longer one planes
NARROW = 16  # a last axis up to this long holds bands: no image is so narrow
PROBES = 48  # samples along each axis, from which the content is judged
LEAST_CORRELATION = 0.3  # between bands that lie a quarter of the spectrum apart
WORDS = {"T": "time", "Z": "depth", "Y": "rows", "X": "cols", "C": "bands"}
WAY_OUT = "give a stack as (depth, rows, cols, 1), and bands as (1, rows, cols, bands)"


def array_contents(name: str, array: Array, axes: str, hidden: Bool | None, reading: Reading) -> Contents:
    """Wrap an array with the axes of `find_axes`, without copying it. `hidden` marks the samples that are not valid."""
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


def find_axes(name: str, array: Array, reading: Reading) -> str:
    """Return a key of WORDS for each axis, or refuse an array that is no image."""
    shape = array.shape
    if array.dtype.kind not in "buif":
        raise InputError(f"{name} holds values of type {array.dtype}; an image holds real numbers")
    if not 2 <= len(shape) <= 5 or array.size == 0:
        raise InputError(f"{name} has shape {shape}; an image is (rows, cols) or (rows, cols, bands), not empty")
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
    like_stack = rows == last or 2 * first <= min(rows, last)
    if last <= MAX_BANDS and _shows_one_scene(array[(0,) * len(leading)], strictly=like_stack):
        return leading + "YXC"
    if reading.bands not in ((), (1,)):
        return leading + "CYX" if max(reading.bands) <= first and like_stack else leading + "YXC"
    if like_stack or last > MAX_BANDS:
        return "TZYX"[-len(shape) :]
    raise InputError(f"{name} has shape {shape}, whose first axis may be depth or whose last may be bands; {WAY_OUT}")


def _shows_one_scene(cube: Array, strictly: bool) -> bool:
    """Whether slices far apart along the last axis resemble each other, as bands do and cuts through a stack do not.

    `strictly`, they must do so more than those along the first axis, which may be bands or frames of one scene too.
    """
    places = [np.linspace(0, length - 1, min(length, PROBES), dtype=int) for length in cube.shape]
    sample = np.nan_to_num(cube[np.ix_(*places)].astype(np.float64), posinf=0, neginf=0)
    rival = _resemblance(sample.T, strictly) if strictly else 0
    return _resemblance(sample, strictly) > max(LEAST_CORRELATION, rival)


def _resemblance(cube: Array, strictly: bool) -> float:
    """Return the mean correlation of slices that lie a quarter of the last axis apart.

    `strictly` passes over what varies along only one other axis, as the brightness of a stack's planes may.
    """
    with np.errstate(all="ignore"):
        for axis in (0, 1) if strictly else ((0, 1),):
            cube = cube - cube.mean(axis, keepdims=True)
        units = np.nan_to_num(cube / np.sqrt(np.square(cube).sum((0, 1))))
        return float(np.abs((units * np.roll(units, cube.shape[2] // 4, axis=2)).sum((0, 1))).mean())


def _has_bands_last(first: int, second: int, last: int, reading: Reading) -> bool:
    """Images are often square, and otherwise larger than their number of bands or planes."""
    if second == last or (last > MAX_BANDS and not reading.bands):
        return False
    return first == second or last < min(first, second)


def _what_was_taken(shape: tuple[int, ...], axes: str) -> str:
    advice = f"; to overrule that, {WAY_OUT}" if len(shape) == 3 else ""
    return f"The array's shape {shape} was taken as ({', '.join(WORDS[axis] for axis in axes)}){advice}."
