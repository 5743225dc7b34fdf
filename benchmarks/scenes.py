"""The tables of real scenes: mean IoU with k given, and on drawn phases also the choice of k and the shares of area."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.rows import Row, mapper
from benchmarks.sets import SCENES, FileCase, scene_sets
from benchmarks.tables import print_table
from segtool.data.arrays import Array

DEFAULT_ROWS = ("recipe", "otsu", "colour", "pdc", "hier")
HELP = """Print the tables of real scenes in Markdown.

A ROW is a peer (recipe, otsu, colour), or pdc or hier followed by any preset and settings:

\b
  python -m benchmarks.scenes --data DATA
  python -m benchmarks.scenes --data DATA --row "pdc mode=phases" --sets phases,neurites --limit 8 --each
"""


@dataclass(frozen=True)
class Agreement:
    """How well labels fit a truth, on the pixels where that is not 0, with classes matched for the most IoU."""

    iou: float  # the mean over the true classes, × 100
    share_error: float  # the mean over the true classes of the error in their share of the area, in points
    k_right: bool


def agreement(labels: Array, truth: Array) -> Agreement:
    """Compare two maps of small whole numbers. A true class that gets no partner has an IoU and a share of 0."""
    known = truth > 0
    width = int(labels.max()) + 1
    pairs = truth[known].astype(np.intp) * width + labels[known]
    overlaps = np.bincount(pairs, minlength=(int(truth.max()) + 1) * width).reshape(-1, width)
    overlaps = overlaps[overlaps.any(axis=1)]
    true_areas, areas = overlaps.sum(axis=1), overlaps.sum(axis=0)
    ious = overlaps / (true_areas[:, None] + areas - overlaps)
    classes, partners = linear_sum_assignment(ious, maximize=True)
    found_areas = np.zeros_like(true_areas)
    found_areas[classes] = areas[partners]
    return Agreement(
        iou=100 * float(ious[classes, partners].sum()) / len(overlaps),
        share_error=100 * float(np.abs(found_areas - true_areas).mean() / true_areas.sum()),
        k_right=np.count_nonzero(areas) == len(overlaps),
    )


def true_count(truth: Array) -> int:
    """Return the number of classes in a truth whose 0 means not labelled."""
    return int(np.count_nonzero(np.unique(truth)))


@dataclass(frozen=True)
class Trial:
    """One row on one scene."""

    row: Row
    case: FileCase
    k_given: bool
    recipe: Path | None

    def run(self) -> Agreement:
        image, (truth,) = self.case.load()
        k = true_count(truth) if self.k_given else "auto"
        return agreement(self.row.labels(image, k, recipe=self.recipe), truth)


Scorer = Callable[[Row, str, bool], list[Agreement]]
"""Gives a row's results on the images of a named set, with k given or not."""


def iou_rows(rows: Sequence[Row], sets: Sequence[str], score: Scorer) -> Iterator[list[str]]:
    """Each set's mean IoU, and the mean of those."""
    for row in rows:
        means = [fmean(one.iou for one in score(row, name, True)) for name in sets]
        yield [row.title, *(f"{mean:.1f}" for mean in (*means, fmean(means)))]


def phase_rows(rows: Sequence[Row], score: Scorer) -> Iterator[list[str]]:
    """The error of the phases' shares with k given, and how often a program that chooses k is right."""
    for row in rows:
        right = f"{fmean(one.k_right for one in score(row, 'phases', False)):.0%}" if row.takes(False) else ""
        yield [row.title, f"{fmean(one.share_error for one in score(row, 'phases', True)):.2f}", right]


def image_rows(rows: Sequence[Row], name: str, cases: Sequence[FileCase], score: Scorer) -> Iterator[list[str]]:
    """Each image's IoU under each row."""
    for case, *results in zip(cases, *(score(row, name, True) for row in rows), strict=True):
        yield [case.image.name, *(f"{one.iou:.1f}" for one in results)]


@click.command(help=HELP)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="Holds scenes/SET/images.")
@click.option("--recipe", type=click.Path(exists=True, path_type=Path), help="A script with segment(image, k, σ).")
@click.option("--row", "rows", type=Row.parse, multiple=True, default=DEFAULT_ROWS, metavar="ROW")
@click.option("--sets", default="", help="The starts of set names, with commas. Default: all.")
@click.option("--limit", type=click.IntRange(1), help="Take only the first images of each set.")
@click.option("--each", is_flag=True, help="Also give each image's score.")
@click.option("-j", "jobs", default=2, show_default=True, help="Processes.")
def main(data, recipe, rows, sets, limit, each, jobs) -> None:
    chosen = {name: cases[:limit] for name, cases in scene_sets(data).items() if name.startswith((*sets.split(","),))}
    if not chosen:
        raise click.UsageError(f"no such set in {data / 'scenes'}; choose from {', '.join(SCENES)}")
    rows = [row for row in rows if row.takes(k_given=True)]
    results: dict[tuple[str, str, bool], list[Agreement]] = {}
    with mapper(jobs) as run_all:

        def score(row: Row, name: str, k_given: bool) -> list[Agreement]:
            if (key := (row.title, name, k_given)) not in results:
                results[key] = list(run_all(Trial.run, [Trial(row, case, k_given, recipe) for case in chosen[name]]))
            return results[key]

        print_table("Real scenes, k given: mean IoU × 100", ["", *chosen, "Mean"], iou_rows(rows, [*chosen], score))
        if "phases" in chosen:
            print_table("Phases", ["", "Error of a share, in points", "k right"], phase_rows(rows, score))
        for name, cases in chosen.items() if each else ():
            print_table(name, ["", *(row.title for row in rows)], image_rows(rows, name, cases, score))


if __name__ == "__main__":
    main()
