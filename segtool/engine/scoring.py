"""Comparing labels with ground truth: arrays, files or folders."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from segtool.data.arrays import Array
from segtool.data.progress import Progress, silent
from segtool.data.scores import Match, Score, Scores
from segtool.errors import InputError, SettingsError
from segtool.frozen import frozen
from segtool.scoring.contingency import Contingency, contingency, pooled
from segtool.scoring.matching import Matching, best_matching, same_ids
from segtool.scoring.measures import combine, measure
from segtool.storage.label_files import find_label_files, read_pair

Labels: TypeAlias = str | PathLike[str] | ArrayLike


@frozen
class Rules:
    """Which pixels and which segments are compared."""

    ignore: int | None = None  # a truth value whose pixels are left out
    regions: bool = False  # each 8-connected region of the labels is a segment of its own
    zero_is_class: bool = False  # for other programs' labels; in segtool's, 0 means no data and is left out
    match: Match = "each"

    def __post_init__(self) -> None:
        if self.match not in get_args(Match):
            raise SettingsError(f"match: expected each, once or none, not {self.match!r}")
        if self.regions and self.match != "each":
            raise SettingsError(f"regions have no ids of their own, so match must be each, not {self.match}")


@frozen
class _Counted:
    """One label map against each of its truths."""

    tables: list[Contingency]
    notes: tuple[str, ...]


def score_pair(labels: Labels, truth: Labels, rules: Rules) -> Score:
    """Score one label map or stack, a file or an array, against a file, an array or a list of arrays."""
    (score,), _ = _scores([_count(labels, truth, rules)], rules.match)
    return score


def score_folders(labels: Path, truth: Path, rules: Rules, progress: Progress = silent) -> Scores:
    """Score the files of two folders, paired by their paths without extensions. One failure stops nothing."""
    found, truths = find_label_files(labels), find_label_files(truth)
    counted, scores, failures = {}, {}, {}
    names = sorted(found.keys() | truths.keys())
    for done, name in enumerate(names, 1):
        try:
            if name not in truths:
                raise InputError(f"{found[name][0]} has no truth in {truth}")
            if name not in found:
                raise InputError(f"{truths[name][0]} has no labels in {labels}")
            if rules.match == "each":  # a table of regions is large, so none is kept
                scores[name] = score_pair(_only(found[name]), _only(truths[name]), rules)
            else:
                counted[name] = _count(_only(found[name]), _only(truths[name]), rules)
        except InputError as error:
            failures[name] = str(error)
        progress("scoring", done, len(names))
    if not counted:
        return Scores(scores, combine(list(scores.values())) if scores else None, failures)
    images, total = _scores(list(counted.values()), rules.match)
    return Scores(dict(zip(counted, images, strict=True)), total, failures)


def _count(labels: Labels, truth: Labels, rules: Rules) -> _Counted:
    pair = read_pair(_path_or_array(labels), _path_or_array(truth))
    no_label = None if rules.zero_is_class else 0
    found = _regions(pair.name, pair.labels, no_label) if rules.regions else pair.labels
    kept = [... if known is None else known for known in pair.known]
    tables = [
        contingency(found[at], one[at], no_label, rules.ignore) for one, at in zip(pair.truths, kept, strict=True)
    ]
    return _Counted(tables, pair.notes)


def _scores(images: Sequence[_Counted], match: Match) -> tuple[list[Score], Score]:
    """Return each image's score, and the total. Where ids mean the same in all, their pixels are pooled for that."""

    def each(matching: Callable[[Contingency], Matching]) -> list[Score]:
        return [
            replace(combine([measure(table, matching(table), match) for table in image.tables]), notes=image.notes)
            for image in images
        ]

    if match == "each":
        scores = each(best_matching)
        return scores, combine(scores)
    table = pooled([table for image in images for table in image.tables])
    shared = best_matching(table) if match == "once" else same_ids(table)
    scores, whole = each(lambda _: shared), measure(table, shared, match)
    return scores, replace(combine(scores), error=whole.error, mean_iou=whole.mean_iou, class_iou=whole.class_iou)


def _path_or_array(given: Labels) -> Path | ArrayLike:
    return Path(given) if isinstance(given, str | PathLike) else given


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise InputError(f"{paths[0]} and {paths[1]} have the same name; keep one")
    return paths[0]


def _regions(name: str, labels: Array, no_label: int | None) -> Array:
    """Give each region an id of its own, from 1, and no data 0. A region of a stack lies within one plane."""
    from segtool.labelmaps.regions import find_regions

    values, shape = np.arange(256), labels.shape
    if labels.dtype != np.uint8:
        values, labels = np.unique(labels, return_inverse=True)
        if len(values) > 256:
            raise InputError(f"{name} has {len(values)} classes; regions are found in maps of at most 256")
    painted, count = [], 0
    for plane in labels.reshape(-1, *shape[-2:]):
        strips = [np.require(plane, np.uint8, ["C", "W"])]
        regions = find_regions(strips)
        ids = np.where(values[regions.labels] == no_label, 0, count + np.arange(1, len(regions.labels) + 1))
        painted.append(next(regions.paint(strips, ids.astype(np.int32))))
        count += len(regions.labels)
    return np.reshape(painted, shape)
