"""Fits the price of a class in the mode objects, and shows how its main settings fare around their defaults."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np

import segtool
from benchmarks.tables import print_table
from calibration.examples import Example, kinds
from segtool.data.arrays import Float64
from segtool.modes.objects.counting import CALIBRATION
from segtool.settings.stages import SceneSettings

TARGET = CALIBRATION
SETS = ("bsds", "outdoor", "rwtd", "drawn graphics")  # those of things that edges bound
PRICES = (0.01, 0.015, 0.022, 0.033, 0.05)
CHANGES = (
    {},
    *(
        {f"scene.{name}": getattr(SceneSettings(), name) * by}
        for name in ("stop_price", "texture_weight")
        for by in (0.5, 2)
    ),
)


def calibrate(data: Path | None, run_all: Callable[..., Iterable]) -> dict:
    """Return the price with the best mean score over all images, and print what each set scores when left out."""
    found = kinds(data)
    scores = {name: np.array(list(run_all(measure, found[name].examples))) for name in SETS if name in found}
    by_price = {name: each[:, : len(PRICES)] for name, each in scores.items()}
    print_table("Objects, k chosen, by the price of a class", ["", *map(str, PRICES), "Set left out"], _rows(by_price))
    header = ["", *(", ".join(f"{key}={value:g}" for key, value in change.items()) or "Defaults" for change in CHANGES)]
    print_table("Objects, k given", header, ([name, *_means(each[:, len(PRICES) :])] for name, each in scores.items()))
    return {"class_price": PRICES[np.vstack(list(by_price.values())).mean(0).argmax()]}


def measure(example: Example) -> list[float]:
    """Return an example's score with k chosen at each price, and then with k given under each change."""
    loaded, scores = example.load(), []
    for price in PRICES:
        with patch("segtool.modes.objects.fitting.fitted_class_price", return_value=price):
            scores.append(loaded.score(segtool.segment_pdc(loaded.image, mode="objects", jobs=1).labels))
    results = (segtool.segment_pdc(loaded.image, loaded.k, mode="objects", config=each, jobs=1) for each in CHANGES)
    return scores + [loaded.score(result.labels) for result in results]


def _rows(by_price: dict[str, Float64]) -> Iterator[list[str]]:
    for name, own in by_price.items():
        others = [each for other, each in by_price.items() if other != name]
        yield [name, *_means(own), _means(own)[np.vstack(others).mean(0).argmax()] if others else ""]


def _means(scores: Float64) -> list[str]:
    return [f"{mean:.1f}" for mean in scores.mean(0)]
