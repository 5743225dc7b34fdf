"""The constants of the mode textures: the prices of merges, and the evidence for k."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.tables import print_table
from calibration.textures.counts import Tree, fit_evidence, grow
from calibration.textures.examples import Pieces, cut_up, examples
from calibration.textures.prices import Decisions, decisions, fit_exponents
from segtool.data.arrays import Float64
from segtool.modes.textures.calibration import FILE
from segtool.modes.textures.counting import TERMS
from segtool.modes.textures.merging import CUES

TARGET = FILE
COMPOSED, COMPOSED_WITHOUT_DATA = 60, 4  # mosaics of each kind
FIRST_EXAMPLES, SECOND_EXAMPLES = 200, 450  # for the rough fits that come before the one to all examples
PASSES = 3  # of merging the examples and fitting the exponents anew
DIGITS = 3

Judged = list[tuple[Tree, int]]  # each example's tree, and the k that was chosen for it


def calibrate(data: Path | None, run_all: Callable[..., Iterable]) -> dict[str, dict[str, float]]:
    """Fit the constants from 0, and print their errors on all examples and on each source when it is left out.

    The second round's pieces depend on the exponents, so those are fitted three times: to the first round's pieces, and
    twice to the second's. The pieces are not made again when a source is left out.
    """
    listed = examples(data, COMPOSED if data else COMPOSED_WITHOUT_DATA)
    exponents = np.zeros(len(CUES))
    for fitted_before, most in ((False, FIRST_EXAMPLES), (True, SECOND_EXAMPLES), (True, len(listed))):
        chosen = listed[:: len(listed) // most | 1]  # an odd step takes every turn
        pieces = list(run_all(partial(cut_up, exponents=exponents if fitted_before else None), chosen))
        exponents, steps = fit_prices(pieces, exponents)
    evidence, fitted = judge(pieces, exponents)
    left_out: Judged = []
    for source in dict.fromkeys(example.source for example in listed):
        left_out += judge(pieces, fit_exponents(steps, source), source)[1]
    for title, judged in (("as fitted", fitted), ("each source left out in turn", left_out)):
        header = ["", "k given", "k chosen", "k right"]
        print_table(f"Textures, {title}: % of pixels wrong, with whole cells for borders", header, rows(judged))
    return {
        "exponents": dict(zip(CUES, exponents.round(DIGITS).tolist(), strict=True)),
        "evidence": dict(zip(TERMS, evidence.round(DIGITS).tolist(), strict=True)),
    }


def fit_prices(pieces: Sequence[Pieces], exponents: Float64) -> tuple[Float64, Decisions]:
    """Merge with the exponents so far, fit them to all the decisions met, and repeat."""
    steps = None
    for _ in range(PASSES):
        steps = decisions(pieces, exponents, steps)
        exponents = fit_exponents(steps)
    return exponents, steps


def judge(pieces: Sequence[Pieces], exponents: Float64, left_out: str | None = None) -> tuple[Float64, Judged]:
    """Fit the evidence to all sources but one, and choose k for that one; or do both for all."""
    trees = [grow(each, exponents) for each in pieces]
    evidence = fit_evidence([tree for tree in trees if tree.example.source != left_out])
    tested = (tree for tree in trees if left_out in (None, tree.example.source))
    return evidence, [(tree, tree.chosen_k(evidence)) for tree in tested]


def rows(judged: Judged) -> Iterator[list[str]]:
    """Each set's mean errors, and how often its k is right."""
    results: dict[str, list[tuple[float, float, bool]]] = {}
    for tree, k in judged:
        given = tree.errors[min(tree.true_k, len(tree.errors)) - 1]
        results.setdefault(tree.example.set_name, []).append((given, tree.errors[k - 1], k == tree.true_k))
    for name, figures in sorted(results.items()):
        given, chosen, right = np.mean(figures, axis=0)
        yield [name, f"{given:.1f}", f"{chosen:.1f}", f"{right:.0%}"]
