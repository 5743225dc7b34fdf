"""The measures of agreement, each a function of one contingency table, and their means."""

from collections.abc import Sequence
from dataclasses import fields
from statistics import fmean

import numpy as np

from segtool.data.arrays import Float64
from segtool.data.scores import Match, Score
from segtool.scoring.contingency import Contingency
from segtool.scoring.matching import Matching

CORRECT_OVERLAP = 0.75  # the Prague benchmark's threshold for a correct segment


def measure(table: Contingency, matching: Matching, match: Match) -> Score:
    """Return every measure of one label map against one truth. `match` says where the `matching` came from."""
    counts, ious = table.counts, table.ious
    true_areas, areas, total = counts.sum(axis=1), counts.sum(axis=0), counts.sum()
    columns = {label: column for column, label in enumerate(table.label_values.tolist())}
    partners = [matching.get(value) for value in table.truth_values.tolist()]
    true_classes = [row for row, label in enumerate(partners) if label in columns]
    matches = [columns[partners[row]] for row in true_classes]
    class_ious = np.zeros(len(counts))
    class_ious[true_classes] = ious[true_classes, matches]
    correct = counts >= CORRECT_OVERLAP * np.maximum(true_areas[:, None], areas)
    rand, adjusted_rand = _rand_indices(counts, true_areas, areas)
    return Score(
        error=float(1 - counts[true_classes, matches].sum() / total),
        mean_iou=float(class_ious.mean()),
        class_iou=dict(zip(table.truth_values.tolist(), class_ious.tolist(), strict=True)),
        cs=float(correct.sum() / len(counts)),
        cs_area=float(counts[correct].sum() / total),
        ari=adjusted_rand,
        pri=rand,
        voi=max(0.0, 2 * _entropy(counts) - _entropy(true_areas) - _entropy(areas)),
        covering=float(true_areas @ ious.max(axis=1) / total),
        classes=len(areas),
        true_classes=len(true_areas),
        unlabelled=float(table.unlabelled / (table.unlabelled + total)),
        pixels=int(total),
        match=match,
    )


def combine(scores: Sequence[Score]) -> Score:
    """Average over the truths of an image, or over images. As in the BSDS benchmark, covering is pooled by area."""
    if len(scores) == 1:
        return scores[0]
    averaged = {field.name for field in fields(Score)} - {"class_iou", "covering", "pixels", "match", "notes"}
    pixels = [score.pixels for score in scores]
    return Score(
        **{name: fmean(getattr(score, name) for score in scores) for name in averaged},
        class_iou={},
        covering=fmean([score.covering for score in scores], pixels),
        pixels=sum(pixels),
        match=scores[0].match,
        notes=(),
    )


def _rand_indices(counts: Float64, true_areas: Float64, areas: Float64) -> tuple[float, float]:
    """The share of pixel pairs on which the maps agree, and the same corrected for chance."""
    in_both, in_truth, in_labels, pairs = (
        float((sizes * (sizes - 1)).sum() / 2) for sizes in (counts, true_areas, areas, areas.sum(keepdims=True))
    )
    disputed = in_truth + in_labels - 2 * in_both
    if np.count_nonzero(counts) == len(true_areas) == len(areas):  # the same partition, where ARI can be 0/0
        return 1.0, 1.0
    return 1 - disputed / pairs, 1 - disputed / (in_truth + in_labels - 2 * in_truth * in_labels / pairs)


def _entropy(counts: Float64) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log2(shares))
