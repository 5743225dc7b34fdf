"""From the solver's many classes to a tree of textures, in two rounds of sharpening, cutting into pieces and merging.

The first round joins only the plainest pairs. Its groups are larger and purer than the solver's classes, so the second
round has a better measure of what tells textures apart, and mends the first one's borders.
"""

from functools import cached_property

import numpy as np

from segtool.data.arrays import Float64, UInt8
from segtool.data.features import Cells
from segtool.features.channels import texture_names
from segtool.labelmaps.discriminant import Population
from segtool.labelmaps.lattice import renumber
from segtool.labelmaps.prior import sharpen
from segtool.modes.textures.merging import Merger, Merges
from segtool.modes.textures.pieces import split_pieces
from segtool.modes.textures.summaries import Summaries, pooled_roots, summarise
from segtool.settings.root import Settings

FIRST_GROUPS = 26  # left by the first round, unless more are wanted


class Grouping:
    """The stages that relabel one lattice of cells, with the sums that they share. They keep `least` classes alive."""

    def __init__(self, cells: Cells, settings: Settings, least: int) -> None:
        self.cells, self.least, self.prior = cells, least, settings.refine.prior
        self.colours = len(cells.frequencies) - len(texture_names(settings.features))

    @cached_property
    def frequencies(self) -> Population:
        """The cells' histograms."""
        return Population(self.cells.matrix, self.cells.cover)

    @cached_property
    def _roots(self) -> Population:
        return pooled_roots(self.cells)

    def merged(self, labels: UInt8, exponents: Float64) -> tuple[UInt8, Merges]:
        """Do both rounds. Return the second one's pieces, and their tree."""
        pieces, summaries = self.pieces(self.first_round(labels, exponents))
        return pieces, Merger(summaries, self.colours, exponents).tree()

    def first_round(self, labels: UInt8, exponents: Float64) -> UInt8:
        """Return each cell's group after the first round."""
        pieces, summaries = self.pieces(labels)
        groups = Merger(summaries, self.colours, exponents).merge_until(max(FIRST_GROUPS, self.least))
        return renumber(np.r_[0, groups + 1].astype(np.uint8)[pieces])

    def pieces(self, labels: UInt8) -> tuple[UInt8, Summaries]:
        """Sharpen the classes, cut them into their connected pieces, and sum those up."""
        pieces = split_pieces(self.sharpened(labels))
        return pieces, summarise(self.cells, self.frequencies, self._roots, pieces)

    def sharpened(self, labels: UInt8) -> UInt8:
        """Relabel the cells under the spatial prior, unless that is switched off."""
        return sharpen(self.cells, labels, self.frequencies.moments(labels), self.least) if self.prior else labels
