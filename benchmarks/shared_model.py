"""One model for a whole set of real scenes: its classes are matched to the truth once, and all pixels are pooled."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import click
import numpy as np

import segtool
from benchmarks.rows import Row, mapper
from benchmarks.scenes import agreement, true_count
from benchmarks.sets import scene_sets
from benchmarks.tables import print_table
from segtool.data.arrays import Array

CLASSES = {"steel": 3}  # its fourth constituent is rare; other sets take as many classes as their truths have
HELP = """Print, in Markdown, the mean IoU × 100 of one model that is fitted on a set and applied to it.

A close merge can go either way, so --turns gives the mean and range over ways to turn and mirror the images.
"""


def pooled_iou(row: Row, images: Sequence[Array], truths: Sequence[Array], k: int | None) -> float:
    """Fit, apply, and score all images as one."""
    truth = np.concatenate(truths, axis=None)
    model = segtool.fit(list(images), k or true_count(truth), method=row.method, config=row.settings)
    return agreement(np.concatenate([model.apply(image, jobs=1).labels for image in images], axis=None), truth).iou


def turned(arrays: Sequence[Array], turn: int) -> list[Array]:
    """Return the arrays in one of the eight ways to turn and mirror them."""
    return [np.rot90(array[::-1] if turn > 3 else array, turn) for array in arrays]


@click.command(help=HELP)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="Holds scenes/SET/images.")
@click.option("--row", "rows", type=Row.parse, multiple=True, default=("pdc",), metavar="ROW")
@click.option("--sets", default="steel,outdoor,dubai", show_default=True, help="Set names, with commas.")
@click.option("--turns", type=click.IntRange(1, 8), default=1, show_default=True)
def main(data, rows, sets, turns) -> None:
    names, cases = sets.split(","), scene_sets(data)

    def cell(row: Row, name: str) -> str:
        images, truths = zip(
            *((image, truth) for image, (truth,) in (case.load() for case in cases[name])), strict=True
        )
        ious = [pooled_iou(row, turned(images, turn), turned(truths, turn), CLASSES.get(name)) for turn in range(turns)]
        return f"{fmean(ious):.1f}" + f" ({min(ious):.1f}–{max(ious):.1f})" * (turns > 1)

    with mapper(1):
        table = ([row.title, *(cell(row, name) for name in names)] for row in rows)
        print_table("One model for a set: mean IoU × 100", ["", *names], table)


if __name__ == "__main__":
    main()
