"""Whether low confidence marks the pixels that are wrong."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
from scipy.optimize import linear_sum_assignment

import segtool
from benchmarks.sets import Case, fresh_sets, stored_sets
from benchmarks.tables import print_table
from segtool.data.arrays import Float64

LEVELS = 256
DOUBTED = 0.1  # the share of the pixels with the least confidence


def tally(cases: Sequence[Case]) -> Float64:
    """Return (2, LEVELS): the right and the wrong pixels at each confidence, for PDC with k given."""
    counts = np.zeros(2 * LEVELS)
    for case in cases:
        image, (truth,) = case.load()
        values, truth = np.unique(truth.ravel(), return_inverse=True)
        result = segtool.segment_pdc(image, len(values))
        labels = result.labels.ravel().astype(np.intp) - 1
        overlaps = np.bincount(labels * len(values) + truth, minlength=len(values) ** 2).reshape(len(values), -1)
        wrong = linear_sum_assignment(-overlaps)[1][labels] != truth
        levels = np.rint(result.confidence.ravel() * (LEVELS - 1)).astype(np.intp)
        counts += np.bincount(wrong * LEVELS + levels, minlength=2 * LEVELS)
    return counts.reshape(2, LEVELS)


def rows(tallies: Sequence[Float64]) -> Iterator[list[str]]:
    """The area under the ROC curve, and how many of the wrong pixels the doubted ones hold."""
    below = [np.pad(counts.cumsum(1), ((0, 0), (1, 0))) for counts in tallies]
    yield ["AUC", *(f"{np.trapezoid(wrong / wrong[-1], right / right[-1]):.2f}" for right, wrong in below)]
    caught = (np.interp(DOUBTED * both[:, -1].sum(), both.sum(0), both[1] / both[1, -1]) for both in below)
    yield [f"Wrong pixels in the least sure {DOUBTED:.0%}", *(f"{share:.0%}" for share in caught)]


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Holds bench/SET/{images,truth}.")
def main(data: Path | None) -> None:
    sets = stored_sets(data) if data else fresh_sets(None, range(10), [(512, 512)])
    textures = {name: cases for name, cases in sets.items() if not cases[0].is_photograph}
    print_table("Confidence", ["", *textures], rows([tally(cases) for cases in textures.values()]))


if __name__ == "__main__":
    main()
