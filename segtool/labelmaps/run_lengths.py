"""A label map as runs: the stretches of equal labels within its rows. Work on runs is work on borders only."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from segtool.data.arrays import Array, Int64, UInt8
from segtool.frozen import frozen

BLOCK_PIXELS = 2**21  # are worked on at once; in a map of noise, each takes some tens of bytes


@frozen
class Runs:
    """The runs of some whole rows, in reading order."""

    bounds: Int64  # (runs + 1,): the flat index at which each run starts, and then the number of pixels
    labels: UInt8  # (runs,)
    cols: int

    @property
    def rows(self) -> int:
        """The number of rows."""
        return int(self.bounds[-1]) // self.cols

    @cached_property
    def lengths(self) -> Int64:
        """The pixels of each run."""
        return np.diff(self.bounds)

    @cached_property
    def row_starts(self) -> Int64:
        """The first run of each row, and then the number of runs."""
        return np.searchsorted(self.bounds, np.arange(self.rows + 1) * self.cols)

    def paint(self, values: Array) -> Array:
        """Return a (rows, cols) map that has the value of its run at every pixel."""
        return np.repeat(values, self.lengths).reshape(-1, self.cols)

    def between(self, top: int, bottom: int) -> "Runs":
        """Return the runs of the rows from `top` to just before `bottom`."""
        first, end = self.row_starts[[top, bottom]]
        return Runs(self.bounds[first : end + 1] - top * self.cols, self.labels[first:end], self.cols)

    def above(self, other: "Runs") -> "Runs":
        """Return these rows, followed by the other's."""
        bounds = np.concatenate([self.bounds[:-1], other.bounds + self.bounds[-1]])
        return Runs(bounds, np.concatenate([self.labels, other.labels]), self.cols)

    def relabelled(self, labels: UInt8) -> "Runs":
        """Give each run a new label, and join the runs that are then one."""
        begins = _changes(labels)
        begins[self.row_starts] = True
        return Runs(self.bounds[begins], labels[begins[:-1]], self.cols)


def find_runs(labels: UInt8) -> Runs:
    """Return the runs of a (rows, cols) map."""
    flat, cols = labels.ravel(), labels.shape[1]
    begins = _changes(flat)
    begins[::cols] = True
    bounds = np.flatnonzero(begins)
    return Runs(bounds, flat[bounds[:-1]], cols)


def _changes(values: UInt8) -> Array:
    """Mark each value that differs from the one before. The caller fills in the first mark, and one past the end."""
    marks = np.empty(len(values) + 1, np.bool_)
    np.not_equal(values[1:], values[:-1], out=marks[1:-1])
    return marks


def in_blocks(strips: Iterable[Array], height: int | None = None) -> Iterator[Array]:
    """Cut a map, however it came, into blocks of one height. Unless that is given, it depends on the width alone."""
    parts: list[Array] = []
    for strip in strips:
        rows = height or max(1, BLOCK_PIXELS // strip.shape[1])
        while (missing := rows - sum(map(len, parts))) <= len(strip):
            yield joined([*parts, strip[:missing]])
            parts, strip = [], strip[missing:]
        if len(strip):
            parts.append(strip)
    if parts:
        yield joined(parts)


def joined(strips: Iterable[Array]) -> Array:
    """Return the map that strips make. A single one is not copied."""
    parts = list(strips)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
