"""The connected regions of a label map or a volume, found in one sweep whose memory does not grow with their number.

OpenCV finds the components of one class at a time, in an image held whole. This works on runs, so all classes take one
pass. It goes block by block, where a block is some rows of a map or a plane of a volume, and carries on only the
regions that are still open, which means that they reach the next block.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from segtool.data.arrays import Array, Bool, Int64, UInt8
from segtool.frozen import frozen
from segtool.labelmaps.run_lengths import Runs, find_runs, joined
from segtool.numerics.compiler import kernel


@frozen
class Step:
    """A block of a sweep, and the regions that lie in it or were carried to it, in the order of their first pixels.

    Those of label 0 are among them.
    """

    runs: Runs
    plane: int  # of the block
    top: int  # the block's first row
    of_run: Int64  # the region of each run
    of_carried: Int64  # the region of each that the step before left open; this block may have joined some
    labels: UInt8  # (regions,)
    is_open: Bool  # (regions,)
    meets_no_data: Bool  # (regions,): it touches label 0 in the blocks so far

    @property
    def finished(self) -> Bool:
        """Which regions are complete with this step, and have data."""
        return ~self.is_open & (self.labels > 0)


def sweep(blocks: Iterable[UInt8], *, is_volume: bool = False, by_corners: bool = True) -> Iterator[Step]:
    """Yield a step for each block. Pixels connect by their sides and, unless told otherwise, by their corners.

    So a pixel has 8 neighbours in a map and 26 in a volume, as in scikit-image.
    """
    before, before_nodes, carried = None, np.empty(0, np.int64), np.empty(0, np.uint8)
    met_no_data, top, reach = np.empty(0, np.bool_), 0, int(by_corners)
    for index, (block, following) in enumerate(pairwise(chain(blocks, [None]))):
        assert block is not None
        runs = find_runs(block)
        # The nodes of the union are the carried regions and then the runs.
        groups = np.arange(len(carried) + len(runs.labels))
        nodes, beside_gap = groups[len(carried) :].copy(), np.zeros(len(groups), np.uint8)
        _join(runs, nodes, runs, nodes, -1, reach, groups, beside_gap)
        if before is not None:
            for shift in range(-reach, reach + 1) if is_volume else [before.rows - 1]:
                _join(runs, nodes, before, before_nodes, shift, reach, groups, beside_gap)
        count = _number_groups(groups)
        of_carried, of_run = groups[: len(carried)], groups[len(carried) :]
        labels, (is_open, meets_no_data) = np.empty(count, np.uint8), np.zeros((2, count), np.bool_)
        labels[of_carried], labels[of_run] = carried, runs.labels
        meets_no_data[of_carried[met_no_data]] = True
        meets_no_data[groups[beside_gap.view(np.bool_)]] = True
        if following is not None:
            before = runs if is_volume else runs.between(runs.rows - 1, runs.rows)
            reaching = of_run[-len(before.labels) :]
            is_open[reaching] = True
            before_nodes, carried = (np.cumsum(is_open) - 1)[reaching], labels[is_open]
            met_no_data = meets_no_data[is_open]
        yield Step(runs, index if is_volume else 0, top, of_run, of_carried, labels, is_open, meets_no_data)
        top += 0 if is_volume else runs.rows


def _join(
    runs: Runs, nodes: Int64, others: Runs, other_nodes: Int64, shift: int, reach: int, parents: Int64, gaps: UInt8
) -> None:
    """Unite the runs of each row with those of one label that they touch in the others' row + `shift`."""
    if runs.cols != others.cols:
        raise ValueError("the blocks of a sweep must be equally wide")
    these, those = ((part.bounds, part.labels, part.row_starts) for part in (runs, others))
    _join_rows(*these, nodes, *those, other_nodes, runs.cols, shift, reach, parents, gaps)


@kernel("void(i8[::1], u1[::1], i8[::1], i8[::1], i8[::1], u1[::1], i8[::1], i8[::1], i8, i8, i8, i8[::1], u1[::1])")
def _join_rows(
    bounds: Int64,
    labels: UInt8,
    row_starts: Int64,
    nodes: Int64,
    other_bounds: Int64,
    other_labels: UInt8,
    other_row_starts: Int64,
    other_nodes: Int64,
    cols: int,
    shift: int,
    reach: int,
    parents: Int64,
    beside_gap: UInt8,
) -> None:
    for row in range(len(row_starts) - 1):
        for run in range(row_starts[row] + 1, row_starts[row + 1]):
            if labels[run] == 0 or labels[run - 1] == 0:
                beside_gap[nodes[run]] = beside_gap[nodes[run - 1]] = 1
        if not 0 <= row + shift < len(other_row_starts) - 1:
            continue
        first, end = other_row_starts[row + shift], other_row_starts[row + shift + 1]
        for run in range(row_starts[row], row_starts[row + 1]):
            left, right = bounds[run] + shift * cols - reach, bounds[run + 1] + shift * cols + reach
            while other_bounds[first + 1] <= left:
                first += 1
            near = first
            while near < end and other_bounds[near] < right:
                one, other = nodes[run], other_nodes[near]
                if labels[run] == other_labels[near]:
                    while parents[one] != parents[other]:  # Rem's union, which keeps every parent before its child
                        if parents[one] < parents[other]:
                            one, other = other, one
                        parents[one], one = parents[other], parents[one]
                elif labels[run] == 0 or other_labels[near] == 0:
                    beside_gap[one] = beside_gap[other] = 1
                near += 1


@kernel("i8(i8[::1])")
def _number_groups(parents: Int64) -> int:
    count = 0
    for node in range(len(parents)):
        if parents[node] == node:
            parents[node] = count
            count += 1
        else:
            parents[node] = parents[parents[node]]
    return count


class Total:
    """A figure of each region, such as the sum or the greatest of a figure of its runs, kept up through a sweep."""

    def __init__(self, combine: np.ufunc = np.add, start: float = 0.0) -> None:
        self._combine, self._start, self._carried = combine, float(start), np.empty(0)

    def update(self, step: Step, values: Array) -> Array:
        """Take a value for each run of the next step, and return the figure so far of each of its regions."""
        totals = np.full(len(step.labels), self._start)
        self._combine.at(totals, step.of_carried, self._carried)
        self._combine.at(totals, step.of_run, values.astype(np.float64, copy=False))
        self._carried = totals[step.is_open]
        return totals


def numbered(steps: Callable[[], Iterable[Step]]) -> Iterator[tuple[Step, Int64]]:
    """Yield each step with the ids of its regions: from 1 in the order of their first pixels, and 0 for no data.

    It sweeps twice, since regions that begin apart may meet later. Only those meetings are remembered.
    """
    joiners, joined_to = np.concatenate([meetings for _, _, meetings in _provisional_ids(steps())], axis=1)
    order = np.argsort(joiners)
    joiners, joined_to = np.append(joiners[order], np.iinfo(np.int64).max), np.append(joined_to[order], 0)

    def followed(ids: Int64) -> Int64:
        places = np.searchsorted(joiners, ids)
        return np.where(joiners[places] == ids, joined_to[places], ids)

    while not np.array_equal(further := followed(joined_to), joined_to):
        joined_to = further
    for step, ids, _ in _provisional_ids(steps()):
        ids = followed(ids)
        yield step, ids - np.searchsorted(joiners, ids)


def _provisional_ids(steps: Iterable[Step]) -> Iterator[tuple[Step, Int64, Int64]]:
    """Give each region the next id when it first appears. Also yield (2, n): ids that end, and those they join."""
    carried, last = np.empty(0, np.int64), 0
    for step in steps:
        is_new = step.labels > 0
        is_new[step.of_carried] = False
        ids = (last + np.cumsum(is_new)) * is_new
        ids[step.of_carried] = last
        np.minimum.at(ids, step.of_carried, carried)
        yield step, ids, np.stack([carried, ids[step.of_carried]])[:, carried != ids[step.of_carried]]
        carried, last = ids[step.is_open], last + int(is_new.sum())


@frozen
class Regions:
    """The regions of a map in memory, in the order of their first pixels. Those of label 0 are among them."""

    labels: UInt8  # (regions,)
    sizes: Int64  # (regions,), in pixels
    runs: Runs
    of_run: Int64

    def paint(self, strips: Iterable[UInt8], values: Array) -> Iterator[Array]:
        """Given the same strips again, yield each with the value of its region at every pixel."""
        ends = np.cumsum([len(strip) for strip in strips])
        return iter(np.split(self.runs.paint(values[self.of_run]), ends[:-1]))


def find_regions(strips: Iterable[UInt8]) -> Regions:
    """Return the 8-connected regions of the map that these strips make, from the top down."""
    step = next(sweep([joined(strips)]))
    return Regions(step.labels, np.bincount(step.of_run, step.runs.lengths).astype(np.int64), step.runs, step.of_run)


def regions_of_runs(runs: Runs) -> Int64:
    """Return the 8-connected region of each run, from 0 in the order of their first pixels."""
    groups = np.arange(len(runs.labels))
    nodes = groups.copy()
    _join(runs, nodes, runs, nodes, -1, 1, groups, np.zeros(len(groups), np.uint8))
    _number_groups(groups)
    return groups
