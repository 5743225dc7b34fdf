"""Learning from the painted images' own labels: a discriminant between the histograms of the classes.

Strokes show a sliver of each class, and the labels that they lead to show all of it. Where the classes prove to be
even textures in large regions, they are grown from the strokes, and the discriminant decides. Elsewhere it advises.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from segtool.data.arrays import Array, Float32, UInt8
from segtool.data.features import Cells
from segtool.data.model import Discriminant
from segtool.data.survey import spread_pixels
from segtool.features.channels import channel_wavelengths
from segtool.features.sites import join_cells
from segtool.frozen import frozen
from segtool.labelmaps.borders import border_discriminant
from segtool.labelmaps.discriminant import LEAST_VARIANCE, class_moments, class_scores, fit_discriminant
from segtool.labelmaps.lattice import best_classes, interior, memberships, present
from segtool.labelmaps.prior import Potts, mean_field
from segtool.modes.guided.description import Description
from segtool.modes.guided.measures import FILTERS
from segtool.modes.guided.ridge import inverted
from segtool.modes.guided.scoring import Scored
from segtool.modes.guided.stacks import coarsen, local_means, refine
from segtool.modes.guided.views import AXES
from segtool.numerics.smoothing import gaussian_taps, smooth

# Lengths are in cells of the histograms.
MOST_CELLS = 2048  # to which a covariance is fitted
SHRINKAGE = 0.1
BORDER_WEIGHT = np.float32(0.1)  # a cell on a border holds some of the class beyond
CAP = np.float32(6)  # on a cell's evidence against a class
ADVICE, ADVICE_SIGMA = np.float32(0.04), 0.7
TRUST, PAINTED_TRUST = np.float32(0.5), np.float32(30)
FIRST_EXPERT_TRUST, LAST_EXPERT_TRUST = 2.0, 0.5  # while the classes grow, and afterwards
ELSEWHERE = 20.0  # the same in an image without strokes, where the discriminant may meet other colours
FIRST_LOOK = 2.5  # σ of the window from which the prior starts
PRIOR = Potts(strength=10, reach=1.2, sweeps=2)
RADII = (6, 9, 13, 20)  # about the strokes, within which the classes are learnt in each round of growing
LAG = 2  # cells this far apart share no filter, but mostly their class
GAP = 8  # between tiles, which is more than any window reaches
# The classes are even textures in large regions if they pass these, before and after growing.
# Classes that colour alone tells apart have no need of large regions. Over several images it always does worse.
MOST_COLOUR_ACCURACY = {True: 0.85, False: 0.65}  # by whether one image is painted
MOST_UNEVENNESS, EVEN_SIGMA = (0.3, 0.12), 3.0  # the first limit if colour is of no use, and the second if perfect
COLOUR_AGREEMENT = 0.88  # such classes must fill their regions this well from the start
FIRST_AGREEMENT, LAST_AGREEMENT = 0.62, 0.65


@frozen
class Refit:
    """The discriminant of cells, and where that decides, the one that places the borders."""

    cells: Discriminant
    borders: Discriminant | None


def refit(tiles: Sequence[tuple[Description, Scored]], colour_accuracy: float, one_image: bool) -> Refit:
    """Fit the discriminant to the cells of some painted tiles."""
    cells, scored, texture = _side_by_side(tiles)
    labels, count = best_classes(scored.scores, cells.cover > 0), len(scored.scores)
    if not present(labels, count).all():  # it could only speak against a class that it has not seen
        table = np.zeros((count, *cells.frequencies.shape[:2]), np.float32)
        return Refit(Discriminant(table, np.zeros(count, np.float32)), None)
    first = _discriminant(cells, labels, cells.cover, count)
    by_colour = colour_accuracy > MOST_COLOUR_ACCURACY[one_image]
    if _agreement(_evidence(first, cells), labels) < (
        COLOUR_AGREEMENT if by_colour else FIRST_AGREEMENT
    ) or _unevenness(texture, labels) > np.interp(colour_accuracy, (0, 1), MOST_UNEVENNESS):
        return Refit(first, None)
    labels = _grown(cells, scored, labels)
    grown = _discriminant(cells, labels, _inner_weights(labels, cells), count)
    evidence = _evidence(grown, cells)
    labels = _decided(evidence, cells.cover, scored, LAST_EXPERT_TRUST)
    if _agreement(evidence, labels) < LAST_AGREEMENT:
        return Refit(first, None)
    moments = class_moments(cells.matrix, labels, cells.cover)
    return Refit(grown, border_discriminant(moments, channel_wavelengths(len(cells.frequencies), FILTERS)))


def advice(discriminant: Discriminant, cells: Cells) -> Float32:
    """Return what the discriminant adds to the experts' scores."""
    return refine(smooth(_evidence(discriminant, cells), gaussian_taps(ADVICE_SIGMA)) * ADVICE, 2)


def decide(discriminant: Discriminant, cells: Cells, scored: Scored, has_strokes: bool) -> UInt8:
    """Return the classes of the histograms' cells, under a Potts prior."""
    coarse = Scored(coarsen(scored.scores, 2), coarsen(scored.painted, 2))
    return _decided(
        _evidence(discriminant, cells), cells.cover, coarse, LAST_EXPERT_TRUST if has_strokes else ELSEWHERE
    )


def _side_by_side(tiles: Sequence[tuple[Description, Scored]]) -> tuple[Cells, Scored, Float32]:
    """Lay the tiles' histograms, scores and views of texture on one lattice of the histograms' cells."""
    cells, places = join_cells([tile.histograms for tile, _ in tiles if tile.histograms], GAP)
    scored = np.zeros((2, len(tiles[0][1].scores), *cells.cover.shape), np.float32)
    texture = np.zeros((AXES, *cells.cover.shape), np.float32)
    for (tile, own), (rows, cols) in zip(tiles, places, strict=True):
        scored[..., rows, cols] = coarsen(own.scores, 2), coarsen(own.painted, 2)
        texture[:, rows, cols] = tile.views["texture"]
    return cells, Scored(*scored), texture


def _discriminant(cells: Cells, labels: UInt8, weights: Array, count: int) -> Discriminant:
    """Fit an even sample of the cells, and one more for each class that weighs next to nothing, so none is empty."""
    places = spread_pixels(MOST_CELLS, cells.cover.size, cells.cover > 0)
    values = np.take(cells.matrix, np.append(places, [places[0]] * count), axis=1)
    own_labels = np.append(labels.take(places), np.arange(1, count + 1)).astype(np.uint8)
    own_weights = np.append(weights.take(places), [1e-3] * count).astype(np.float32)
    return fit_discriminant(class_moments(values, own_labels, own_weights), SHRINKAGE, FILTERS.bins)


def _grown(cells: Cells, scored: Scored, labels: UInt8) -> UInt8:
    """Relabel the cells by the classes' means near their strokes, ever further out.

    A class that has taken a part of another would learn that part, and keep it. So far cells count for little at
    first, and the covariance is that between nearby cells, which owes nothing to the labels.
    """
    whitening, count = _inverse_noise(cells), len(scored.scores)
    away = np.stack([cv2.distanceTransform((own == 0).view(np.uint8), cv2.DIST_L2, 3) for own in scored.painted])
    for radius in RADII:
        nearness = 1 / (1 + np.square(np.square(np.minimum(away / radius, 1e4))))
        weights = (memberships(labels, count) * _inner_weights(labels, cells) * nearness + scored.painted).reshape(
            count, -1
        )
        means = weights @ cells.matrix.T / (weights.sum(1, keepdims=True) + np.float32(1e-9))
        table = means @ whitening
        discriminant = Discriminant(table.reshape(count, -1, FILTERS.bins), -(table * means).sum(1) / 2)
        labels = _decided(_evidence(discriminant, cells), cells.cover, scored, FIRST_EXPERT_TRUST)
    return labels


def _inverse_noise(cells: Cells) -> Float32:
    """Return the inverse of the histograms' covariance, as their differences from nearby cells show it."""
    filled, cols = cells.cover.ravel() > 0, cells.cover.shape[1]
    places = spread_pixels(MOST_CELLS, filled.size, filled)
    others = (places + np.where(np.arange(len(places)) % 2, LAG, LAG * cols)) % filled.size
    differences = (cells.matrix.take(places, 1) - cells.matrix.take(others, 1)) * filled[others]
    covariance = differences @ differences.T / (2 * filled[others].sum(dtype=np.float32) + 1)
    ridge = max(SHRINKAGE * np.diag(covariance).mean(), LEAST_VARIANCE)
    return inverted(covariance + np.float32(ridge) * np.eye(len(covariance), dtype=np.float32))


def _inner_weights(labels: UInt8, cells: Cells) -> Float32:
    return np.where(interior(labels), np.float32(1), BORDER_WEIGHT) * cells.cover


def _evidence(discriminant: Discriminant, cells: Cells) -> Float32:
    scores = class_scores(discriminant, cells.frequencies)
    return np.maximum(scores - scores.max(0), -CAP) * cells.cover


def _decided(evidence: Float32, cover: Float32, coarse: Scored, expert_trust: float) -> UInt8:
    evidence = (TRUST * evidence + np.float32(expert_trust) * coarse.scores + PAINTED_TRUST * coarse.painted) * cover
    first = best_classes(smooth(evidence, gaussian_taps(FIRST_LOOK)), cover > 0)
    return best_classes(mean_field(evidence, first, PRIOR), cover > 0)


def _unevenness(texture: Float32, labels: UInt8) -> float:
    """Return the share of the texture's variance that lies in slow changes within the classes."""
    inner = interior(labels)
    members = memberships(labels * inner, int(labels.max())).reshape(-1, labels.size)
    means = texture.reshape(len(texture), -1) @ members.T / np.maximum(members.sum(1), 1)
    residuals = texture * inner - (means @ members).reshape(texture.shape)
    slow = local_means(residuals, inner.astype(np.float32), EVEN_SIGMA)
    return float(np.einsum("arc,arc,rc->", slow, slow, inner) / inner.sum()) if inner.any() else np.inf


def _agreement(evidence: Float32, labels: UInt8) -> float:
    """Return the mean over the classes of the share of cells that lie inside a region and look most like its class.

    It is 0 if a class has no cell.
    """
    agreed = (best_classes(smooth(evidence, gaussian_taps(ADVICE_SIGMA)), labels > 0) == labels) & interior(labels)
    areas, agreeing = (np.bincount(own, minlength=len(evidence) + 1)[1:] for own in (labels.ravel(), labels[agreed]))
    return float(np.mean(agreeing / areas)) if areas.all() else 0
