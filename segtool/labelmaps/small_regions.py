"""Small regions, the smallest first, take the label with which they share the longest border.

A map is worked through in blocks that depend on its width alone, so the result does not depend on its tiles. Rows are
held back only while a small region in them may go on into the next block.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from segtool.data.arrays import Array, Int64, UInt8
from segtool.data.labels import LabelMaps
from segtool.labelmaps.regions import regions_of_runs
from segtool.labelmaps.run_lengths import Runs, find_runs, in_blocks
from segtool.numerics.compiler import callee, kernel

OVERRULED = np.uint8(1)  # the confidence of a pixel whose class was changed; 0 means no data


def absorb_small_classes(strips: Iterable[LabelMaps], min_size: int, leaf_classes: UInt8) -> Iterator[LabelMaps]:
    """Remove small regions of the classes from strips that can be read several times.

    A pixel that changes class takes some leaf of its new class, for `absorb_small_leaves` to put right.
    """
    some_leaf = np.zeros(256, np.uint8)
    some_leaf[leaf_classes] = np.arange(len(leaf_classes))
    settled = _settled_rows((maps.labels for maps in strips), min_size, families=np.arange(256) > 0)
    for maps, labels in _paired(strips, settled):
        changed, result = np.flatnonzero(labels != maps.labels), replace(maps, labels=labels).each(np.copy)
        if result.leaves is not None:
            result.leaves.put(changed, some_leaf[labels.take(changed)])
        if result.confidence is not None:
            result.confidence.put(changed, OVERRULED)
        yield result


def absorb_small_leaves(strips: Iterable[LabelMaps], min_size: int, leaf_classes: UInt8) -> Iterator[LabelMaps]:
    """Remove small regions of the leaves, each within its class. Then no level has a small one, and all nest."""
    settled = _settled_rows((maps.finest for maps in strips), min_size, families=leaf_classes)
    for maps, leaves in _paired(strips, settled):
        yield replace(maps, leaves=leaves)


def _paired(strips: Iterable[LabelMaps], settled: Iterator[Runs]) -> Iterator[tuple[LabelMaps, UInt8]]:
    """Yield each strip with the new labels of its rows."""
    ready = next(settled)
    for maps in strips:
        rows = len(maps.labels)
        while ready.rows < rows:
            ready = ready.above(next(settled))
        here, ready = ready.between(0, rows), ready.between(rows, ready.rows)
        yield maps, here.paint(here.labels)


def _settled_rows(strips: Iterable[UInt8], min_size: int, families: Array) -> Iterator[Runs]:
    """Yield the map's rows once no small region in them has a neighbour left whose label is of the same family."""
    families = np.pad(families.astype(np.uint8), (0, 256 - len(families)))
    held, done = None, 0  # the first `done` held rows, 0 or 1, were yielded: they show which regions go on from above
    for block, following in pairwise(chain(in_blocks(strips), [None])):
        assert block is not None
        runs = find_runs(block) if held is None else held.above(find_runs(block))
        runs, unsettled = _absorb(runs, min_size, families, done, is_last=following is None)
        yield runs.between(done, unsettled)
        done = min(unsettled, 1)
        held = runs.between(unsettled - done, runs.rows)


def _absorb(runs: Runs, min_size: int, families: UInt8, done: int, *, is_last: bool) -> tuple[Runs, int]:
    """Absorb the small regions that are complete. Also return the first row of one that is not, or the rows' number."""
    of_run = regions_of_runs(runs)
    sizes = np.bincount(of_run, runs.lengths).astype(np.int64)
    min_size = min(min_size, 2**40)  # more than any image has, and sums of it fit an integer
    sizes[of_run[: runs.row_starts[done]]] += min_size
    labels, is_open, parents = np.empty(len(sizes), np.uint8), np.zeros(len(sizes), np.uint8), np.arange(len(sizes))
    labels[of_run] = runs.labels
    is_open[of_run[runs.row_starts[-2] :]] = not is_last
    links = np.empty((3, len(of_run)), np.int64)
    some_run = np.full(len(sizes), -1)
    _link_runs(runs.bounds, runs.cols, of_run, some_run, links)
    # Each round doubles the limit, so that a region's runs are gone through once a round at most.
    small, limit, offers = np.flatnonzero(sizes < min_size), 1, np.zeros((2, 256), np.int64)
    while len(small) and limit < min_size:
        limit = min(2 * limit, min_size)
        movers = small[sizes[small] < limit]
        movers = movers[np.argsort(sizes[movers], kind="stable")]
        regions = some_run, labels, sizes, is_open, parents
        _absorb_regions(movers, limit, families, runs.bounds, runs.cols, of_run, links, *regions, offers)
        small = small[(parents[small] == small) & (sizes[small] < min_size)]
    while not np.array_equal(roots := parents[parents], parents):
        parents = roots
    waiting = ((sizes < min_size) & (is_open > 0) & (labels > 0))[parents][of_run]
    unsettled = runs.bounds[waiting.argmax()] // runs.cols if waiting.any() else runs.rows
    return runs.relabelled(labels[parents][of_run]), int(unsettled)


NEXT, ABOVE, BELOW = 0, 1, 2  # a run's links: on round its region, and the first run that it may touch in those rows
LENGTH, SIZE = 0, 1  # what a label offers a small region: the length of their border, and its largest neighbour


@kernel("void(i8[::1], i8, i8[::1], i8[::1], i8[:, ::1])")
def _link_runs(bounds: Int64, cols: int, of_run: Int64, some_run: Int64, links: Int64) -> None:
    above = below = 0
    for run in range(len(of_run)):
        first = some_run[of_run[run]]
        if first < 0:
            some_run[of_run[run]] = links[NEXT, run] = run
        else:
            links[NEXT, run], links[NEXT, first] = links[NEXT, first], run
        while bounds[above + 1] < bounds[run] - cols:
            above += 1
        while below < len(of_run) and bounds[below + 1] < bounds[run] + cols:
            below += 1
        links[ABOVE, run], links[BELOW, run] = above, below


@kernel(
    "void(i8[::1], i8, u1[::1], i8[::1], i8, i8[::1], i8[:, ::1], i8[::1], u1[::1], i8[::1], u1[::1], i8[::1],"
    " i8[:, ::1])"
)
def _absorb_regions(
    movers: Int64,
    limit: int,
    families: UInt8,
    bounds: Int64,
    cols: int,
    of_run: Int64,
    links: Int64,
    some_run: Int64,
    labels: UInt8,
    sizes: Int64,
    is_open: UInt8,
    parents: Int64,
    offers: Int64,
) -> None:
    for mover in movers:
        if parents[mover] != mover or sizes[mover] >= limit or is_open[mover]:
            continue
        # Go round the region twice: to find the best label, and to join every neighbour that has it.
        best, highest, gathered = -1, -1, -1
        for joining in range(2):
            run = some_run[mover]
            while True:
                row_start = bounds[run] - bounds[run] % cols
                for side in range(-1, 2):
                    left, right = bounds[run] + side * cols, bounds[run + 1] + side * cols
                    start, end = max(left - 1, row_start + side * cols), min(right + 1, row_start + (side + 1) * cols)
                    near = max(run - 1, 0) if side == 0 else links[ABOVE if side < 0 else BELOW, run]
                    while near < len(of_run) and bounds[near] < end:
                        other = _root(parents, of_run[near])
                        label = labels[other]
                        if bounds[near + 1] > start and other != mover and families[label] == families[labels[mover]]:
                            if not joining:
                                shared = min(right, bounds[near + 1]) - max(left, bounds[near])
                                offers[LENGTH, label] += 1 if side == 0 else shared
                                offers[SIZE, label] = max(offers[SIZE, label], sizes[other])
                                highest = max(highest, label)
                            elif label == best and other != gathered:
                                gathered = _unite(gathered, other, some_run, links, sizes, is_open, parents)
                        near += 1
                run = links[NEXT, run]
                if run == some_run[mover]:
                    break
            if not joining:
                best = _take_best(offers, highest)
        if gathered >= 0:
            labels[mover] = best
            _unite(gathered, mover, some_run, links, sizes, is_open, parents)


@callee
def _root(parents: Int64, region: int) -> int:
    while parents[region] != region:
        region = parents[region]
    return region


@callee
def _take_best(offers: Int64, highest: int) -> int:
    """Return the label with the longest border, or of those the largest neighbour, and clear the offers."""
    best, length, size = -1, 0, 0
    for label in range(highest + 1):
        if offers[LENGTH, label] > length or (offers[LENGTH, label] == length and offers[SIZE, label] > size):
            best, length, size = label, offers[LENGTH, label], offers[SIZE, label]
        offers[LENGTH, label] = offers[SIZE, label] = 0
    return best


@callee
def _unite(one: int, other: int, some_run: Int64, links: Int64, sizes: Int64, is_open: UInt8, parents: Int64) -> int:
    """Make one region of two, of which the first may be none, and return it."""
    if one < 0:
        return other
    if sizes[one] < sizes[other]:
        one, other = other, one
    parents[other] = one
    sizes[one] += sizes[other]
    is_open[one] |= is_open[other]
    first, second = some_run[one], some_run[other]
    links[NEXT, first], links[NEXT, second] = links[NEXT, second], links[NEXT, first]
    return one
