"""Comparing labels with ground truth: arrays, files or folders."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.arrays import Array
from segtool.data.progress import Progress, silent
from segtool.data.scores import Score, Scores
from segtool.errors import InputError
from segtool.scoring.contingency import contingency
from segtool.scoring.measures import combine, measure
from segtool.storage.label_files import as_labels, find_label_files, read_labels, read_truths

Labels: TypeAlias = str | PathLike[str] | ArrayLike


@dataclass(frozen=True)
class Rules:
    """Which pixels and which segments are compared."""

    ignore: int | None = None  # a truth value whose pixels are left out
    regions: bool = False  # each 8-connected region of the labels is a segment of its own
    zero_is_class: bool = False  # for other programs' labels; in segtool's, 0 means no data and is left out


def score_pair(labels: Labels, truth: Labels, rules: Rules) -> Score:
    """Score one label map, a file or an array, against a file, an array or a list of arrays."""
    if isinstance(labels, str | PathLike):
        name, found = str(labels), read_labels(Path(labels))
    else:
        name, found = "the label map", as_labels("the label map", labels)
    truth_name, truths = _truths(truth)
    for one in truths:
        if one.shape != found.shape:
            raise InputError(f"{name} is {_size(found)} but {truth_name} is {_size(one)}; they must have one size")
    no_label = None if rules.zero_is_class else 0
    if rules.regions:
        found = _regions(name, found, no_label)
    return combine([measure(contingency(found, one, no_label, rules.ignore)) for one in truths])


def score_folders(labels: Path, truth: Path, rules: Rules, progress: Progress = silent) -> Scores:
    """Score the files of two folders, paired by their paths without extensions. One failure stops nothing."""
    found, truths = find_label_files(labels), find_label_files(truth)
    images, failures = {}, {}
    names = sorted(found.keys() | truths.keys())
    for done, name in enumerate(names, 1):
        try:
            if name not in truths:
                raise InputError(f"{found[name][0]} has no truth in {truth}")
            if name not in found:
                raise InputError(f"{truths[name][0]} has no labels in {labels}")
            images[name] = score_pair(_only(found[name]), _only(truths[name]), rules)
        except InputError as error:
            failures[name] = str(error)
        progress("scoring", done, len(names))
    return Scores(images, combine(list(images.values())) if images else None, failures)


def _size(labels: Array) -> str:
    return f"{labels.shape[1]}×{labels.shape[0]}"


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1]} have the same name; keep one")
    return paths[0]


def _truths(truth: Labels) -> tuple[str, list[Array]]:
    if isinstance(truth, str | PathLike):
        return str(truth), read_truths(Path(truth))
    if isinstance(truth, list | tuple) and truth and getattr(truth[0], "ndim", 0) >= 2:
        return "the truth", [as_labels("the truth", one) for one in truth]
    return "the truth", [as_labels("the truth", truth)]


def _regions(name: str, labels: Array, no_label: int | None) -> Array:
    """Give each region an id of its own, from 1, and no data 0."""
    from segtool.labelmaps.regions import find_regions

    values = np.arange(256)
    if labels.dtype != np.uint8:
        values, labels = np.unique(labels, return_inverse=True)
        if len(values) > 256:
            raise InputError(f"{name} has {len(values)} classes; regions are found in maps of at most 256")
    strips = [np.require(labels, np.uint8, ["C", "W"])]
    regions = find_regions(strips)
    ids = np.where(values[regions.labels] == no_label, 0, np.arange(1, len(regions.labels) + 1))
    return next(regions.paint(strips, ids.astype(np.int32)))
