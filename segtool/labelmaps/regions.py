"""The 8-connected regions of a label map that arrives in strips of whole rows.

OpenCV finds the components of one class at a time, in an image held whole. This works on runs of equal labels, so all
classes take one pass, and a strip needs only the last row of the strip before it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Array, Int64, UInt8
from segtool.numerics.compiler import kernel


@dataclass(frozen=True)
class Runs:
    """The stretches of equal labels within the rows of a map, in reading order."""

    starts: Int64  # flat indices
    lengths: Int64
    labels: UInt8
    cols: int


@dataclass(frozen=True)
class Regions:
    """The regions of a map, in the order of their first pixels. Those of label 0 are among them."""

    labels: UInt8  # (regions,)
    sizes: Int64  # (regions,), in pixels
    borders: Int64  # (3, n), if asked for: two regions that touch, and along how many pixel sides. Pairs may repeat
    of_piece: Int64  # the region of each piece, which is a region of one strip taken alone

    def paint(self, strips: Iterable[UInt8], values: Array) -> Iterator[Array]:
        """Given the same strips again, yield each with the value of its region at every pixel."""
        first = 0
        for strip in strips:
            runs = find_runs(strip)
            pieces = first + _components(runs.labels, _contacts_between_rows(runs))
            yield np.repeat(values[self.of_piece[pieces]], runs.lengths).reshape(strip.shape)
            first = pieces.max() + 1


def find_runs(labels: UInt8) -> Runs:
    """Return the runs of a (rows, cols) map."""
    flat, cols = labels.ravel(), labels.shape[1]
    begins = np.empty(flat.size + 1, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=begins[1:-1])
    begins[::cols] = True
    bounds = np.flatnonzero(begins)
    return Runs(bounds[:-1], np.diff(bounds), flat[bounds[:-1]], cols)


def find_regions(strips: Iterable[UInt8], *, with_borders: bool = False) -> Regions:
    """Return the regions of the map that these strips make, from the top down."""
    labels, sizes, touching = [], [], [np.empty((3, 0), np.int64)]
    first, last_row, last_pieces = 0, None, np.empty(0, np.int64)
    for strip in strips:
        runs = find_runs(strip)
        contacts = _contacts_between_rows(runs)
        pieces = _components(runs.labels, contacts)
        sizes.append(np.bincount(pieces, runs.lengths).astype(np.int64))
        labels.append(np.empty(len(sizes[-1]), np.uint8))
        labels[-1][pieces] = runs.labels
        pieces += first
        if with_borders:
            touching.append(contract(np.hstack([contacts, _contacts_within_rows(runs)]), pieces))
        if last_row is not None:
            seam = _contacts_between_rows(find_runs(np.stack([last_row, strip[0]])))
            touching.append(contract(seam, np.concatenate([last_pieces, pieces])))
        first += len(sizes[-1])
        last_row, last_pieces = strip[-1], pieces[runs.starts >= strip.size - runs.cols]
    return join_alike(Regions(np.concatenate(labels), np.concatenate(sizes), np.hstack(touching), np.arange(first)))


def join_alike(parts: Regions) -> Regions:
    """Make one region of any that touch and have the same label."""
    joined = _components(parts.labels, parts.borders)
    sizes = np.bincount(joined, parts.sizes).astype(np.int64)
    labels = np.empty(len(sizes), np.uint8)
    labels[joined] = parts.labels
    return Regions(labels, sizes, contract(parts.borders, joined), joined[parts.of_piece])


def contract(contacts: Int64, groups: Int64) -> Int64:
    """Turn (3, n) contacts between parts into borders between their groups, with each pair once."""
    one, other = groups[contacts[:2]]
    apart, count = one != other, groups.max() + 1
    pairs, pair_of = np.unique((np.minimum(one, other) * count + np.maximum(one, other))[apart], return_inverse=True)
    return np.stack([*np.divmod(pairs, count), np.bincount(pair_of, contacts[2, apart]).astype(np.int64)])


def _contacts_within_rows(runs: Runs) -> Int64:
    later = np.flatnonzero(runs.starts % runs.cols)
    return np.stack([later - 1, later, np.ones_like(later)])


def _contacts_between_rows(runs: Runs) -> Int64:
    """Return (3, n): a run, one in the next row that it touches, and how many columns they share, which may be 0."""
    contacts = np.empty((3, 4 * len(runs.starts)), np.int64)
    return contacts[:, : _list_contacts(runs.starts, runs.lengths, runs.cols, contacts)]


@kernel("i8(i8[::1], i8[::1], i8, i8[:, ::1])")
def _list_contacts(starts: Int64, lengths: Int64, cols: int, contacts: Int64) -> int:
    count, first_above = 0, 0
    for run in range(len(starts)):
        left = starts[run] - cols  # as seen in the row above
        if left < 0:
            continue
        right, row_start = left + lengths[run], left - left % cols
        while starts[first_above] + lengths[first_above] <= max(left - 1, row_start):
            first_above += 1
        above = first_above
        while starts[above] < min(right + 1, row_start + cols):
            contacts[0, count], contacts[1, count] = above, run
            contacts[2, count] = min(right, starts[above] + lengths[above]) - max(left, starts[above])
            count += 1
            above += 1
    return count


def _components(labels: UInt8, contacts: Int64) -> Int64:
    """Number the groups of parts that touch and have one label, in the order of their first parts."""
    groups = np.arange(len(labels))
    _unite(labels, np.ascontiguousarray(contacts[:2]), groups)
    return groups


@kernel("void(u1[::1], i8[:, ::1], i8[::1])")
def _unite(labels: UInt8, pairs: Int64, parents: Int64) -> None:
    for pair in range(pairs.shape[1]):
        one, other = pairs[0, pair], pairs[1, pair]
        if labels[one] == labels[other]:
            while parents[one] != parents[other]:  # Rem's union, which keeps every parent before its child
                if parents[one] < parents[other]:
                    one, other = other, one
                parents[one], one = parents[other], parents[one]
    count = 0
    for part in range(len(parents)):
        if parents[part] == part:
            parents[part] = count
            count += 1
        else:
            parents[part] = parents[parents[part]]
