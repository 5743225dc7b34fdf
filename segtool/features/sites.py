"""The sites of a lattice, and one lattice for the tiles of a sample."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from segtool.data.arrays import Bool, Int32, UInt8
from segtool.data.features import Cells
from segtool.data.sites import Binning, SiteHistograms
from segtool.features.histograms import window_histograms
from segtool.frozen import frozen
from segtool.numerics.repeating import repeat


@frozen
class LatticeSites:
    """A window for each block of `stride` × `stride` cells."""

    histograms: SiteHistograms
    occupied: Bool  # (rows, cols) of sites: those whose block of cells holds data. They are listed row by row
    stride: int

    @property
    def adjacent(self) -> Int32:
        """The (pairs, 2) sites that lie side by side, each pair once."""
        index = np.cumsum(self.occupied, dtype=np.int32).reshape(self.occupied.shape) - 1
        sides = ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]))
        return np.concatenate(
            [np.stack([index[a], index[b]], axis=2)[self.occupied[a] & self.occupied[b]] for a, b in sides]
        )

    def spread(self, labels: Int32, cells: Cells) -> UInt8:
        """Give each cell that holds data its site's label, counted from 1."""
        grid = np.zeros(self.occupied.shape, np.uint8)
        grid[self.occupied] = labels + 1
        return repeat(grid, self.stride, cells.cover.shape) * (cells.cover > 0)

    def gather(self, labels: UInt8) -> Int32:
        """Give each site the label, counted from 0, of the first cell of its block that holds data."""
        blocks = _blocks(labels, self.stride)[self.occupied]
        return blocks[np.arange(len(blocks)), (blocks > 0).argmax(1)].astype(np.int32) - 1


def lattice_sites(cells: Cells, windows: Sequence[int], stride: int, binning: Binning) -> LatticeSites:
    """Count each site's windows. A site weighs as much as its block of cells holds data."""
    cover = _blocks(cells.cover, stride).sum(2)
    occupied = cover > 0
    histograms = SiteHistograms(
        frequencies=window_histograms(cells, windows, stride)[occupied],
        weights=cover[occupied] / cover[occupied].mean(),
        channel_weights=np.ones(len(windows), np.float32),
        observations=float(median(windows) ** 2),
        binning=binning,
    )
    return LatticeSites(histograms, occupied, stride)


def _blocks(plane: np.ndarray, side: int) -> np.ndarray:
    """Return the (rows, cols, side²) blocks of a plane, filled up with 0."""
    padded = np.zeros([-(-length // side) * side for length in plane.shape], plane.dtype)
    padded[: plane.shape[0], : plane.shape[1]] = plane
    rows, cols = len(padded) // side, padded.shape[1] // side
    return padded.reshape(rows, side, cols, side).swapaxes(1, 2).reshape(rows, cols, -1)


def join_cells(tiles: Sequence[Cells], gap: int) -> tuple[Cells, list[tuple[slice, slice]]]:
    """Lay tiles out in rows, `gap` empty cells apart, on one lattice. Return it, and where each tile lies."""
    shapes = [tile.cover.shape for tile in tiles]
    width = max(*(cols for _, cols in shapes), int(np.sqrt(sum((r + gap) * (c + gap) for r, c in shapes))))
    places: list[tuple[slice, slice]] = [np.s_[:, :]] * len(tiles)
    if len(tiles) == 1:
        return tiles[0], places
    top = left = bottom = 0
    for index in sorted(range(len(tiles)), key=lambda index: -shapes[index][0]):
        rows, cols = shapes[index]
        if left + cols > width:
            top, left = bottom + gap, 0
        places[index] = np.s_[top : top + rows, left : left + cols]
        left, bottom = left + cols + gap, max(bottom, top + rows)
    frequencies = np.zeros((*tiles[0].frequencies.shape[:2], bottom, width), np.float32)
    cover = np.zeros((bottom, width), np.float32)
    for tile, place in zip(tiles, places, strict=True):
        frequencies[(..., *place)], cover[place] = tile.frequencies, tile.cover
    return Cells(frequencies, cover, tiles[0].spacing), places
