"""The table of overlaps between two label maps, from which every measure follows."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Array, Float64
from segtool.errors import InputError
from segtool.frozen import frozen

MAX_CELLS = 2**25  # 256 MiB


@frozen
class Contingency:
    """How many pixels have each pair of a true class and a label. No row or column is empty."""

    counts: Float64  # (true classes, labels)
    truth_values: Array  # (true classes,)
    label_values: Array  # (labels,)
    unlabelled: float  # the pixels that were left out for their label alone

    @property
    def ious(self) -> Float64:
        """The intersection over the union of each pair."""
        return np.asarray(self.counts / (self.counts.sum(axis=1)[:, None] + self.counts.sum(axis=0) - self.counts))


def contingency(labels: Array, truth: Array, no_label: int | None, ignored: int | None) -> Contingency:
    """Count the pixels of two maps of one shape, except those labelled `no_label` and those whose truth is `ignored`.

    Label maps are mostly flat, so the counting is done over runs along which neither map changes.
    """
    labels, truth = labels.ravel(), truth.ravel()
    starts = np.append(0, np.flatnonzero((labels[1:] != labels[:-1]) | (truth[1:] != truth[:-1])) + 1)[: len(labels)]
    lengths = np.diff(starts, append=len(labels))
    labels, truth = labels[starts], truth[starts]
    judged, labelled = _other_than(truth, ignored), _other_than(labels, no_label)
    kept = judged & labelled
    if not kept.any():
        raise InputError("no pixel is left to score: each has label 0, which means no data, or an ignored truth")
    return _tally(truth[kept], labels[kept], lengths[kept], float(lengths[judged & ~labelled].sum()))


def pooled(tables: Sequence[Contingency]) -> Contingency:
    """Add up the tables of several images whose values mean the same."""
    entries = [
        (table.truth_values[rows], table.label_values[cols], table.counts[rows, cols])
        for table in tables
        for rows, cols in [np.nonzero(table.counts)]
    ]
    truth, labels, pixels = map(np.concatenate, zip(*entries, strict=True))
    return _tally(truth, labels, pixels, sum(table.unlabelled for table in tables))


def _tally(truth: Array, labels: Array, pixels: Array, unlabelled: float) -> Contingency:
    truth_values, rows = np.unique(truth, return_inverse=True)
    label_values, cols = np.unique(labels, return_inverse=True)
    shape = len(truth_values), len(label_values)
    if shape[0] * shape[1] > MAX_CELLS:
        raise InputError(f"{shape[1]} classes against {shape[0]} true ones are over the limit of {MAX_CELLS} pairs")
    counts = np.bincount(rows * shape[1] + cols, pixels, shape[0] * shape[1])
    return Contingency(np.asarray(counts, np.float64).reshape(shape), truth_values, label_values, unlabelled)


def _other_than(values: Array, excluded: int | None) -> Array:
    return np.ones(len(values), bool) if excluded is None else values != excluded
