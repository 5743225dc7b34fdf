"""Learning from the painted images' own labels: a discriminant between the histograms of the classes.

Strokes show a sliver of each class, and the labels that they lead to show all of it. Where the classes prove to be
even textures in large regions, the discriminant is refitted until it settles, and then decides. Elsewhere it advises.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from segtool.data.arrays import Array, Bool, Float32, UInt8
from segtool.data.features import Cells
from segtool.data.model import Discriminant
from segtool.data.survey import spread_pixels
from segtool.features.channels import channel_wavelengths
from segtool.features.sites import join_cells
from segtool.labelmaps.borders import border_discriminant
from segtool.labelmaps.discriminant import class_moments, class_scores, fit_discriminant
from segtool.labelmaps.lattice import best_classes, interior, memberships
from segtool.labelmaps.prior import Potts, mean_field
from segtool.modes.guided.description import Description
from segtool.modes.guided.measures import FILTERS
from segtool.modes.guided.scoring import Scored
from segtool.modes.guided.stacks import coarsen, local_means, refine
from segtool.modes.guided.views import AXES
from segtool.numerics.smoothing import gaussian_taps, smooth

MOST_CELLS = 2048  # to which a discriminant is fitted
SHRINKAGE = 0.1
BORDER_WEIGHT = np.float32(0.1)  # a cell on a border holds some of the class beyond
CAP = np.float32(6)  # on a cell's evidence against a class
ADVICE, ADVICE_SIGMA = np.float32(0.04), 0.7
TRUST, EXPERT_TRUST, PAINTED_TRUST = np.float32(0.5), np.float32(2), np.float32(30)
FIRST_LOOK = 2.0  # σ in cells, of the window from which the prior starts
PRIOR = Potts(strength=10, reach=1.2, sweeps=4)
ROUNDS, SETTLED = 8, 0.003  # refitting ends when a smaller share of the cells changes
GAP = 6  # cells between tiles, which is more than any window reaches
# The classes are even textures in large regions if they pass these, before and after the refitting.
MOST_UNEVENNESS, EVEN_SIGMA = 0.165, 3.0
FIRST_AGREEMENT, LAST_AGREEMENT = 0.62, 0.69


@dataclass(frozen=True)
class Refit:
    """The discriminant of cells, and where that decides, the one that places the borders."""

    cells: Discriminant
    borders: Discriminant | None


def refit(tiles: Sequence[tuple[Description, Scored]]) -> Refit:
    """Fit the discriminant to the cells of some painted tiles."""
    cells, scored, texture = _side_by_side(tiles)
    learner = _Learner.of(cells, len(scored.scores))
    labels = best_classes(scored.scores, cells.cover > 0)
    first = learner.fit(labels, cells.cover)
    if _unevenness(texture, labels) > MOST_UNEVENNESS or _agreement(_evidence(first, cells), labels) < FIRST_AGREEMENT:
        return Refit(first, None)
    for _ in range(ROUNDS):
        weights = np.where(interior(labels), 1, BORDER_WEIGHT) * _joined_to_strokes(labels, scored.painted)
        settled = learner.fit(labels, weights * cells.cover)
        evidence = _evidence(settled, cells)
        before, labels = labels, _decided(evidence, cells.cover, scored)
        if np.count_nonzero(labels != before) < SETTLED * np.count_nonzero(labels):
            break
    if _agreement(evidence, labels) < LAST_AGREEMENT:
        return Refit(first, None)
    return Refit(settled, border_discriminant(cells, labels, channel_wavelengths(len(cells.frequencies), FILTERS)))


def _side_by_side(tiles: Sequence[tuple[Description, Scored]]) -> tuple[Cells, Scored, Float32]:
    """Lay the tiles' histograms, scores and views of texture on one lattice of the histograms' cells."""
    cells, places = join_cells([tile.histograms.cells for tile, _ in tiles if tile.histograms], GAP)
    scored = np.zeros((2, len(tiles[0][1].scores), *cells.cover.shape), np.float32)
    texture = np.zeros((AXES, *cells.cover.shape), np.float32)
    for (tile, own), (rows, cols) in zip(tiles, places, strict=True):
        scored[..., rows, cols] = coarsen(own.scores, 2), coarsen(own.painted, 2)
        texture[:, rows, cols] = tile.views["texture"]
    return cells, Scored(*scored), texture


def _unevenness(texture: Float32, labels: UInt8) -> float:
    """Return the share of the texture's variance that lies in slow changes within the classes."""
    inner = interior(labels)
    members = memberships(labels * inner, int(labels.max())).reshape(-1, labels.size)
    means = texture.reshape(len(texture), -1) @ members.T / np.maximum(members.sum(1), 1)
    residuals = texture * inner - (means @ members).reshape(texture.shape)
    slow = local_means(residuals, inner.astype(np.float32), EVEN_SIGMA)
    return float(np.einsum("arc,arc,rc->", slow, slow, inner) / inner.sum()) if inner.any() else np.inf


@dataclass(frozen=True)
class _Learner:
    """An even sample of the cells, and one more for each class that weighs next to nothing, so that none is empty."""

    places: Array
    values: Float32  # (channels × bins, places + classes)

    @classmethod
    def of(cls, cells: Cells, count: int) -> "_Learner":
        places = spread_pixels(MOST_CELLS, cells.cover.size, cells.cover > 0)
        return cls(places, np.take(cells.matrix, np.append(places, [places[0]] * count), axis=1))

    def fit(self, labels: UInt8, weights: Array) -> Discriminant:
        extra = np.arange(1, self.values.shape[1] - len(self.places) + 1, dtype=np.uint8)
        own = np.r_[weights.take(self.places), np.full(len(extra), 1e-3)].astype(np.float32)
        moments = class_moments(self.values, np.r_[labels.take(self.places), extra], own)
        return fit_discriminant(moments, SHRINKAGE, FILTERS.bins)


def _joined_to_strokes(labels: UInt8, painted: Float32) -> Bool:
    """Mark the regions that hold a stroke of their own class. Any other may be wholly wrong, and would teach that."""
    joined = np.zeros(labels.shape, np.bool_)
    for label, shares in enumerate(painted, 1):
        count, regions = cv2.connectedComponents((labels == label).view(np.uint8), connectivity=4)
        held = np.bincount(regions[shares > 0], minlength=count) > 0
        held[0] = False
        joined |= held.take(regions)
    return joined


def _agreement(evidence: Float32, labels: UInt8) -> float:
    """Return the mean over the classes of the share of cells that lie inside a region and look most like its class."""
    agreed = (best_classes(smooth(evidence, gaussian_taps(ADVICE_SIGMA)), labels > 0) == labels) & interior(labels)
    areas, agreeing = (np.bincount(own, minlength=len(evidence) + 1)[1:] for own in (labels.ravel(), labels[agreed]))
    return float(np.mean(agreeing / np.maximum(areas, 1))) * bool(areas.all())


def _evidence(discriminant: Discriminant, cells: Cells) -> Float32:
    scores = class_scores(discriminant, cells.frequencies)
    return np.maximum(scores - scores.max(0), -CAP) * cells.cover


def advice(discriminant: Discriminant, cells: Cells) -> Float32:
    """Return what the discriminant adds to the experts' scores."""
    return refine(smooth(_evidence(discriminant, cells), gaussian_taps(ADVICE_SIGMA)) * ADVICE, 2)


def decide(discriminant: Discriminant, cells: Cells, coarse: Scored) -> UInt8:
    """Return the classes of the histograms' cells, under a Potts prior."""
    return _decided(_evidence(discriminant, cells), cells.cover, coarse)


def _decided(evidence: Float32, cover: Float32, coarse: Scored) -> UInt8:
    evidence = (TRUST * evidence + EXPERT_TRUST * coarse.scores + PAINTED_TRUST * coarse.painted) * cover
    first = best_classes(smooth(evidence, gaussian_taps(FIRST_LOOK)), cover > 0)
    return best_classes(mean_field(evidence, first, PRIOR), cover > 0)
