"""Whether a model that was fitted on two crops of a mosaic gives four crops the same classes."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
import numpy as np

import segtool
from benchmarks.mosaics import SAMPLE_PLATES, Mosaic, compose, load_plates, with_variants
from benchmarks.tables import print_table

TEXTURES, PATCHES, SIDE = 5, 24, 1024
HALVES = np.s_[: SIDE // 2], np.s_[SIDE // 2 :]
QUARTERS = [(rows, cols) for rows in HALVES for cols in HALVES]
SEEN = QUARTERS[0], QUARTERS[3]
LEAST_SHARE = 0.02  # of the two crops, for each texture


def mosaics(folder: Path) -> Iterator[Mosaic]:
    """Yield mosaics whose two crops show every texture."""
    plates = with_variants(load_plates(folder), TEXTURES)
    for seed in range(1000, 2000):
        mosaic = compose(plates, seed, TEXTURES, (SIDE, SIDE), PATCHES)
        seen = np.ravel([mosaic.truth[crop] for crop in SEEN])
        if np.bincount(seen, minlength=TEXTURES + 1)[1:].min() >= LEAST_SHARE * len(seen):
            yield mosaic


def error(mosaic: Mosaic, method: str) -> float:
    """Return the % of pixels that are wrong under one matching for all four crops."""
    model = segtool.fit([mosaic.image[crop] for crop in SEEN], TEXTURES, method=method)
    labels = np.empty_like(mosaic.truth)
    for crop in QUARTERS:
        labels[crop] = model.apply(mosaic.image[crop]).labels
    return 100 * segtool.score(labels, mosaic.truth).error


@click.command(help=__doc__)
@click.option("--plates", type=click.Path(exists=True, file_okay=False, path_type=Path), default=SAMPLE_PLATES)
@click.option("--count", default=40, show_default=True)
def main(plates: Path, count: int) -> None:
    chosen = list(islice(mosaics(plates), count))
    errors = {method: np.array([error(mosaic, method) for mosaic in chosen]) for method in ("pdc", "hier")}
    rows = ([name, f"{e.mean():.1f}", f"{np.median(e):.1f}", f"{np.sum(e > 3)}"] for name, e in errors.items())
    print_table(f"{count} mosaics: % of pixels wrong", ["", "Mean", "Median", "Mosaics above 3%"], rows)


if __name__ == "__main__":
    main()
