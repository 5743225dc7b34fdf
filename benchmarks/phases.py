"""The mode phases against thresholds and k-means, on drawn images and volumes that it was not calibrated on."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

import segtool
from benchmarks import peers
from benchmarks.phase_images import SHAPES, phase_image, phase_volume
from benchmarks.rows import Row, mapper
from benchmarks.scenes import Agreement, agreement
from benchmarks.tables import print_table
from benchmarks.timing import medians, one_core

ROWS = ("otsu", "colour", "pdc mode=phases", "hier mode=phases")
VOLUMES = 5
TIMED_IMAGES, TIMED_SIDE, ROUNDS = 12, 512, 5


def trial(row: Row, k_given: bool, seed: int) -> Agreement:
    picture = phase_image(seed)
    return agreement(row.labels(picture.image.squeeze(), len(picture.tones) if k_given else "auto"), picture.truth)


def image_rows(count: int, run_all: Callable) -> Iterator[list[str]]:
    for row in map(Row.parse, ROWS):
        results = list(run_all(partial(trial, row, True), range(count)))
        ious = np.array([result.iou for result in results])
        means = [*(ious[shape :: len(SHAPES)].mean() for shape in range(len(SHAPES))), ious.mean()]
        chosen = run_all(partial(trial, row, False), range(count)) if row.takes(k_given=False) else ()
        right = [result.k_right for result in chosen]
        error = np.mean([result.share_error for result in results])
        yield [row.title, *(f"{mean:.1f}" for mean in means), f"{error:.2f}", f"{np.mean(right):.0%}" if right else ""]


def volume_rows() -> Iterator[list[str]]:
    for seed in range(VOLUMES):
        volume, truth = phase_volume(seed)
        model = segtool.fit(list(volume), k=3, mode="phases")
        ours = np.array([model.apply(plane, jobs=1).labels for plane in volume])
        errors = [
            np.abs(np.bincount(labels.ravel(), minlength=4) - np.bincount(truth.ravel())).max() / truth.size
            for labels in (peers.multi_otsu(np.vstack(volume), 3), ours)
        ]
        yield [str(seed), *(f"{100 * error:.2f}" for error in errors)]


def speed_rows(recipe: Path | None) -> Iterator[list[str]]:
    pictures = [phase_image(seed, TIMED_SIDE) for seed in range(TIMED_IMAGES)]
    cases = [(picture.image.squeeze(), len(picture.tones)) for picture in pictures if picture.image.shape[2] <= 3]
    for mode in ("phases", "auto"):
        ours = [partial(segment, mode=mode, jobs=1) for segment in (segtool.segment_pdc, segtool.segment_hier)]
        actions = [lambda run=run: [run(*case) for case in cases] for run in (peers.load_recipe(recipe), *ours)]
        rival, *times = medians(*actions, rounds=ROUNDS)
        yield [f"`--mode {mode}`", *(f"{rival / time:.1f}×" for time in times)]


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["images", "volumes", "speed"]))
@click.option("--count", default=120, type=click.IntRange(len(SHAPES)), show_default=True, help="Images.")
@click.option("--recipe", type=click.Path(exists=True, path_type=Path), help="A script with segment(image, k).")
@click.option("-j", "jobs", default=2, show_default=True, help="Processes.")
def main(parts, count, recipe, jobs) -> None:
    if "images" in parts or not parts:
        header = ["", *(shape.__name__ for shape in SHAPES), "Mean", "Error of a share, in points", "k right"]
        with mapper(jobs) as run_all:
            print_table("Drawn phases: mean IoU × 100", header, image_rows(count, run_all))
    if "volumes" in parts or not parts:
        title = "Volumes of three phases: the largest error of a share, in points"
        print_table(title, ["Volume", "Multi-Otsu", "`--mode phases`"], volume_rows())
    if "speed" in parts or not parts:
        with one_core():
            title = "Drawn phases: speed against Gabor + k-means, warm, on one core"
            print_table(title, ["", "`segment_pdc`", "`segment_hier`"], speed_rows(recipe))


if __name__ == "__main__":
    main()
