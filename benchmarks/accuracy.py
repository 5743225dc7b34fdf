"""The accuracy tables: segtool and its peers on textures and photographs, with k given and chosen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks import peers
from benchmarks.mosaics import parse_size
from benchmarks.rows import Row, mapper
from benchmarks.sets import Case, fresh_sets, stored_sets
from benchmarks.tables import print_table
from segtool.data.arrays import Array
from segtool.data.scores import Score
from segtool.engine.scoring import Rules, score_pair
from segtool.scoring.measures import combine

PHOTOGRAPH_K = 3
DEFAULT_ROWS = ("recipe", "felzenszwalb", "ncuts", "pdc", "hier")
HELP = """Print the accuracy tables in Markdown.

A ROW is a peer (recipe, felzenszwalb, ncuts), or pdc or hier followed by any preset and settings. kmeans is pdc with
k-means for its solver:

\b
  python -m benchmarks.accuracy --data DATA --row "pdc paper-pdc" --sets outex -k given
  python -m benchmarks.accuracy --row pdc --row "pdc refine.prior=false" --seeds 5
  python -m benchmarks.accuracy --data DATA --sets fresh --size 300x450 --size 1500x900
"""


@dataclass(frozen=True)
class Trial:
    """One row on one image."""

    row: Row
    case: Case
    k_given: bool
    seed: int
    turn: int  # one of the eight ways to turn and mirror an image
    recipe: Path | None

    def run(self) -> Score:
        image, truths = self.case.load()
        image, *truths = (_turned(plane, self.turn) for plane in (image, *truths))
        k = PHOTOGRAPH_K if self.case.is_photograph else len(np.unique(truths[0]))
        smoothing = peers.PHOTOGRAPH_SMOOTHING if self.case.is_photograph else peers.TEXTURE_SMOOTHING
        labels = self.row.labels(image, k if self.k_given else "auto", self.seed, self.recipe, smoothing)
        return score_pair(labels, truths, Rules(regions=self.case.is_photograph))


def _turned(plane: Array, turn: int) -> Array:
    return np.ascontiguousarray(np.rot90(plane[:, ::-1] if turn & 4 else plane, turn))


Scorer = Callable[[Row, Sequence[Case]], list[list[Score]]]
"""Gives a row's scores on a set: for each seed, for each image."""


def texture_rows(rows: Sequence[Row], sets: dict[str, Sequence[Case]], score: Scorer, k_given: bool) -> Iterator[list]:
    """The mean % of wrong pixels in each set, and where the program chooses k, how often it is right."""
    yield ["Images", *map(len, sets.values()), *[""] * (not k_given)]
    for row in rows:
        results = [score(row, cases) for cases in sets.values()]
        errors = [_spread([100 * combine(scores).error for scores in seeds], 1) for seeds in results]
        exact = fmean(one.classes == one.true_classes for seeds in results for scores in seeds for one in scores)
        yield [row.title, *errors, *[f"{exact:.0%}"] * (not k_given)]


def photograph_rows(rows: Sequence[Row], cases: Sequence[Case], score: Scorer) -> Iterator[list]:
    """The BSDS measures of the labels' connected regions."""
    for row in rows:
        totals = [combine(scores) for scores in score(row, cases)]
        digits = {"covering": 3, "pri": 3, "voi": 2}
        yield [row.title, *(_spread([getattr(total, name) for total in totals], digits[name]) for name in digits)]


def _spread(values: list[float], digits: int) -> str:
    """The mean over seeds, with their range."""
    extremes = f" ({min(values):.{digits}f}–{max(values):.{digits}f})" if len(values) > 1 else ""
    return f"{fmean(values):.{digits}f}{extremes}"


@click.command(help=HELP)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Holds bench/SET/{images,truth}, brodatz/.")
@click.option("--recipe", type=click.Path(exists=True, path_type=Path), help="A script with segment(image, k, σ).")
@click.option("--row", "rows", type=Row.parse, multiple=True, default=DEFAULT_ROWS, metavar="ROW")
@click.option("--sets", default="", help="The starts of set names, with commas. Default: those stored, or else fresh.")
@click.option("-k", "modes", type=click.Choice(["given", "auto"]), multiple=True, default=["given", "auto"])
@click.option("--seeds", default=1, help="Run segtool with this many seeds, and give the range of the means.")
@click.option("--turn", is_flag=True, help="With each further seed, turn or mirror the images in another way.")
@click.option("--limit", type=int, help="Take only the first images of each set.")
@click.option("--count", default=10, show_default=True, help="Fresh mosaics of each kind and size.")
@click.option("--first-seed", default=1000, show_default=True, help="Of the fresh mosaics.")
@click.option("--size", "shapes", type=parse_size, multiple=True, default=["512"], metavar="WxH", help="Of the same.")
@click.option("-j", "jobs", default=2, show_default=True, help="Processes.")
def main(data, recipe, rows, sets, modes, seeds, turn, limit, count, first_seed, shapes, jobs) -> None:
    stored, fresh = stored_sets(data) if data else {}, fresh_sets(data, range(first_seed, first_seed + count), shapes)
    available = stored | fresh if sets else stored or fresh
    chosen = {name: cases[:limit] for name, cases in available.items() if name.startswith(tuple(sets.split(",")))}
    if not chosen:
        raise click.UsageError(f"no such set; choose from {', '.join(available)}")
    textures = {name: cases for name, cases in chosen.items() if not cases[0].is_photograph}
    with mapper(jobs) as run_all:
        for k_given in (mode == "given" for mode in modes):

            def score(row: Row, cases: Sequence[Case], k_given: bool = k_given) -> list[list[Score]]:
                pairs = product(range(seeds if row.settings else 1), cases)
                trials = [Trial(row, case, k_given, seed, seed * turn, recipe) for seed, case in pairs]
                scores = list(run_all(Trial.run, trials))
                return [scores[first : first + len(cases)] for first in range(0, len(scores), len(cases))]

            able, mode = [row for row in rows if row.takes(k_given)], "k given" if k_given else "k chosen"
            if textures:
                header = ["", *textures, *["k right"] * (not k_given)]
                print_table(
                    f"Textures, {mode}: % of pixels wrong", header, texture_rows(able, textures, score, k_given)
                )
            for name in sorted(chosen.keys() - textures.keys()):
                title = f"{len(chosen[name])} photographs of {name}, {f'k = {PHOTOGRAPH_K}' if k_given else mode}"
                print_table(title, ["", "Covering", "PRI", "VoI"], photograph_rows(able, chosen[name], score))


if __name__ == "__main__":
    main()
