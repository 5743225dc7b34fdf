"""The outlines of a label map's regions along the sides of their pixels, traced block by block.

GDAL's tracer holds all polygons before it gives the first. Here only the corners of unfinished regions are held.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from segtool.data.arrays import Int32, Int64, UInt8
from segtool.errors import OutputError
from segtool.frozen import frozen
from segtool.labelmaps.regions import Step, sweep
from segtool.numerics.compiler import kernel

# The fields of a corner. Two sides of the outline meet in it: one goes right (1) or left (0), and one down (1) or up.
REGION, X, Y, RIGHT, DOWN = range(5)
MOST_CORNERS = 10_000_000  # of unfinished polygons; linking so many takes most of a gigabyte


@frozen
class Outlines:
    """Polygons in shapely's ragged form. Rings are closed; a polygon's first has a positive area, and its holes not."""

    points: Int32  # (n, 2): x and y, with (0, 0) at the top left corner of the first pixel
    ring_starts: Int64  # (rings + 1,), into the points
    polygon_starts: Int64  # (polygons + 1,), into the rings


def trace(blocks: Iterable[UInt8]) -> Iterator[tuple[Step, Outlines]]:
    """Yield each step of a sweep with a valid polygon for each region that it finished, in their order.

    Regions hang together by the sides of their pixels, since one polygon around parts that meet at a corner is invalid.
    """
    held: list[Int32] = []  # corners of open regions, whose REGION counts among those
    above = above_regions = None
    for step in sweep(blocks, by_corners=False):
        runs = step.runs
        # A frame of no data, with the last row of the block before on top. Only a last block is closed below.
        labels = np.pad(runs.paint(runs.labels), ((1, int(not step.is_open.any())), (1, 1)))
        regions = np.pad(runs.paint(step.of_run.astype(np.int32)), 1)
        if above is not None and above_regions is not None:
            labels[0], regions[0, 1:-1] = above, step.of_carried[above_regions]
        corners = np.empty((_find_corners(labels, regions, step.top, np.empty((0, 5), np.int32)), 5), np.int32)
        _find_corners(labels, regions, step.top, corners)
        for part in held:
            part[:, REGION] = step.of_carried[part[:, REGION]]
        among_open, finished, parts, held = np.cumsum(step.is_open) - 1, [], [*held, corners], []
        while parts:
            part = parts.pop(0)
            stays = step.is_open[part[:, REGION]]
            finished.append(part[~stays])
            if stays.any():
                held.append(part if stays.all() else part[stays])
                held[-1][:, REGION] = among_open[held[-1][:, REGION]]
        if sum(map(len, held)) > MOST_CORNERS:
            raise OutputError(f"some polygons have over {MOST_CORNERS:,} corners; remove small holes with --min-size")
        above, above_regions = labels[-1], among_open[regions[-2, 1:-1]]
        yield step, _link(_by_regions(finished))


@kernel("i8(u1[:, ::1], i4[:, ::1], i8, i4[:, ::1])")
def _find_corners(labels: UInt8, regions: Int32, top: int, corners: Int32) -> int:
    """Count the corners, and list as many as there is room for: by rows, and at one point those that go left first."""
    count = 0
    for y in range(len(labels) - 1):
        for x in range(labels.shape[1] - 1):
            if (labels[y, x] == labels[y, x + 1] and labels[y + 1, x] == labels[y + 1, x + 1]) or (
                labels[y, x] == labels[y + 1, x] and labels[y, x + 1] == labels[y + 1, x + 1]
            ):
                continue
            for right in range(2):
                for down in range(2):
                    # Of the four pixels around the point, this one lies between the two sides.
                    own, opposite = labels[y + down, x + right], labels[y + 1 - down, x + 1 - right]
                    beside, over = labels[y + down, x + 1 - right], labels[y + 1 - down, x + right]
                    for inward in range(2):
                        if inward:
                            label, is_corner = opposite, opposite == beside == over != own
                        else:
                            label, is_corner = own, own != beside and own != over
                        if is_corner and label:
                            if count < len(corners):
                                corners[count, REGION] = regions[y + (down ^ inward), x + (right ^ inward)]
                                corners[count, X], corners[count, Y] = x, top + y
                                corners[count, RIGHT], corners[count, DOWN] = right, down
                            count += 1
    return count


def _by_regions(parts: list[Int32]) -> Int32:
    """Return the corners of each region together. The list is emptied, since one region may have many millions."""
    corners = np.concatenate(parts)
    parts.clear()
    order = np.argsort(corners[:, REGION], kind="stable")
    for field in corners.T:
        field[:] = field[order]
    return corners


def _link(corners: Int32) -> Outlines:
    """Join the corners of complete regions into rings.

    In a region's corners sorted along the rows, each pair is the ends of a level side; likewise down the columns.
    """
    region = np.ascontiguousarray(corners[:, REGION])
    other_ends = _upright_ends(corners)
    order, ring_starts = np.empty(len(corners) * 5 // 4, np.int32), np.zeros(len(corners) // 4 + 1, np.int64)
    rings = _walk_rings(region, other_ends, order, ring_starts)
    ring_starts = ring_starts[: rings + 1]
    polygon_starts = np.flatnonzero(np.diff(region[order[ring_starts[:-1]]], prepend=-1, append=-1))
    points = corners[order[: ring_starts[-1]], X : Y + 1]
    return Outlines(points, ring_starts, polygon_starts if rings else ring_starts)


def _upright_ends(corners: Int32) -> Int32:
    """Return, for each corner, the one at the other end of its upright side."""
    region, x, y, _, down = corners.T
    by_columns = np.argsort(region.astype(np.int64) << 32 | x, kind="stable").astype(np.int32)
    ends = np.empty_like(by_columns)
    ends[by_columns[::2]], ends[by_columns[1::2]] = by_columns[1::2], by_columns[::2]
    # A region may touch itself at a point, which is then two corners. So that no ring touches itself, each must turn
    # around a pixel outside the region: the one whose level side goes left takes the other's upright side.
    pinched = np.flatnonzero((region[1:] == region[:-1]) & (x[1:] == x[:-1]) & (y[1:] == y[:-1]) & (down[:-1] == 0))
    swapped = np.arange(len(ends), dtype=np.int32)
    swapped[pinched], swapped[pinched + 1] = pinched + 1, pinched
    return swapped[ends[swapped]]


@kernel("i8(i4[::1], i4[::1], i4[::1], i8[::1])")
def _walk_rings(regions: Int32, up_or_down: Int32, order: Int32, ring_starts: Int64) -> int:
    """List each ring's corners, and its first again. `up_or_down` has the other end of each upright side until used."""
    rings = count = 0
    for first in range(len(regions)):
        if up_or_down[first] < 0:
            continue
        corner, is_level = first, first == 0 or regions[first] != regions[first - 1]  # a hole sets off downward
        while up_or_down[corner] >= 0:
            order[count] = corner
            count += 1
            following = corner ^ 1 if is_level else up_or_down[corner]
            up_or_down[corner] = -1
            corner, is_level = following, not is_level
        order[count] = first
        count += 1
        rings += 1
        ring_starts[rings] = count
    return rings
