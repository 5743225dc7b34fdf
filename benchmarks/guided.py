"""The tables of segmenting with strokes: accuracy, the use of more strokes, mosaics, confidence and speed."""

import runpy
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import click
import cv2
import numpy as np
from scipy.stats import spearmanr

import segtool
from benchmarks import forest
from benchmarks.mosaics import read_picture
from benchmarks.painting import paint
from benchmarks.sets import FileCase, paired, stored_sets
from benchmarks.tables import print_table
from benchmarks.timing import machine, medians, one_core
from segtool.data.arrays import Array

PARTS = ("own", "three", "more", "mosaics", "confidence", "speed")
COLLECTIONS = (
    "coating",
    "dubai",
    "glas",
    "neurites",
    "outdoor",
    "seabed",
    "steel",
)  # an id means the same in all images
MOSAICS = ("brodatz5", "brodatz16", "patches7", "outex", "prague-grey", "prague-colour")
PAINTINGS = ((1, 0), (4, 0), (16, 0), (4, 0.05), (16, 0.05))  # strokes a class, and the share that are wrong
HALVES = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}
ROUNDS = 5
HELP = f"""Print the tables of `segment-guided` in Markdown. PARTS are some of {", ".join(PARTS)}; the default is all.

The constants were chosen on the even half of each set, so `--half odd` judges them. For `three` they were chosen with
the painted images one to three places further on.
"""

Segmenter = Callable[[Array, Array], Array]
Sets = dict[str, Sequence[FileCase]]


@dataclass(frozen=True)
class Scene:
    """An image, with a truth and strokes in which 0 means not labelled."""

    image: Array
    truth: Array
    strokes: Array

    @classmethod
    def of(cls, case: FileCase) -> "Scene":
        image, (truth,) = case.load()
        return cls(image, truth, read_picture(case.truth.parent.with_name("strokes") / case.truth.name))


def guided(image: Array, strokes: Array) -> Array:
    """Label an image from its own strokes."""
    return segtool.segment_guided(image, strokes, jobs=1).labels


def learn_guided(images: Sequence[Array], strokes: Sequence[Array]) -> Callable[[Array], Array]:
    """Return a function that labels an image with the classes that are painted on these."""
    model = segtool.fit(list(images), strokes=list(strokes))
    return lambda image: model.apply(image, jobs=1).labels


def overlaps(labels: Array, truth: Array) -> Array:
    """Count the pixels by true id and given id."""
    return np.bincount((truth.astype(np.intp) * 256 + labels).ravel(), minlength=256**2).reshape(256, 256)


def mean_iou(counts: Array, ids: Array | None = None) -> float:
    """Return the mean IoU × 100 of the true classes, or of those among `ids`, on the pixels that have one of them."""
    true = 1 + np.flatnonzero(counts[1:].any(1))
    true = true if ids is None else np.intersect1d(true, ids)
    shared = counts[true, true]
    return 100 * float(np.mean(shared / (counts[true].sum(1) + counts[true][:, true].sum(0) - shared)))


def row(title: str, figures: Sequence[float], digits: int = 1) -> list[str]:
    """Return a title, some figures and their mean."""
    return [title, *(f"{figure:.{digits}f}" for figure in (*figures, fmean(figures)))]


def own_row(title: str, segment: Segmenter, sets: Sets, painting: tuple[int, float] | None = None) -> list[str]:
    """Label each image from its own strokes, or from simulated ones."""

    def score(seed: int, case: FileCase) -> float:
        scene = Scene.of(case)
        strokes = paint(scene.truth, painting[0], seed, painting[1]) if painting else scene.strokes
        if len(np.unique(strokes)) < 3:  # the wrong strokes have left one class
            return mean_iou(overlaps(np.full_like(strokes, strokes.max()), scene.truth))
        return mean_iou(overlaps(segment(scene.image, strokes), scene.truth))

    return row(title, [fmean(score(*numbered) for numbered in enumerate(cases)) for cases in sets.values()])


def painted_three(cases: Sequence[FileCase]) -> tuple[list[Scene], Iterator[Scene]]:
    """Return the images at 0, n/3 and 2n/3 of a set, and the others."""
    places = [third * len(cases) // 3 for third in range(3)]
    others = (Scene.of(case) for place, case in enumerate(cases) if place not in places)
    return [Scene.of(cases[place]) for place in places], others


def three_row(title: str, learn: Callable[..., Callable[[Array], Array]], sets: Sets) -> list[str]:
    """Learn from three images of each set, and pool the pixels of the others."""
    scores = []
    for cases in sets.values():
        painted, others = painted_three(cases)
        label = learn([scene.image for scene in painted], [scene.strokes for scene in painted])
        counts = sum(overlaps(label(scene.image), scene.truth) for scene in others)
        scores.append(mean_iou(counts, np.concatenate([np.unique(scene.strokes) for scene in painted])))
    return row(title, scores)


def confidence_row(sets: Sets) -> list[str]:
    """Rank the images without strokes by their mean confidence, and by their share of right pixels."""
    correlations = []
    for cases in sets.values():
        painted, others = painted_three(cases)
        model = segtool.fit([scene.image for scene in painted], strokes=[scene.strokes for scene in painted])
        results = ((model.apply(scene.image, jobs=1), scene.truth) for scene in others)
        pairs = [(found.confidence.mean(), np.mean((found.labels == truth)[truth > 0])) for found, truth in results]
        correlations.append(spearmanr(pairs).statistic)
    return row("`segment-guided`", correlations, 2)


def mosaic_rows(sets: Sets) -> Iterator[list[str]]:
    """The % of pixels wrong with one stroke a class, and with no strokes but k, under the best matching."""
    from scipy.optimize import linear_sum_assignment

    def errors(seed: int, case: FileCase) -> tuple[float, float]:
        image, (truth,) = case.load()
        truth = 1 + np.unique(truth, return_inverse=True)[1].reshape(truth.shape)
        counts = overlaps(segtool.segment_pdc(image, int(truth.max()), jobs=1).labels, truth)
        unguided = 1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / truth.size
        return 100 * np.mean(guided(image, paint(truth, 1, seed)) != truth), 100 * unguided

    found = [np.array([errors(*numbered) for numbered in enumerate(cases)]) for cases in sets.values()]
    for column, title in enumerate(("One stroke a class", "`segment-pdc`, k given")):
        yield row(f"{title}, mean", [own[:, column].mean() for own in found])
        yield row(f"{title}, median", [np.median(own[:, column]) for own in found])


def speed_rows(peer: Segmenter, sets: Sets) -> Iterator[list[str]]:
    """How many times as fast as the peer, on the first image of each set."""
    ratios = []
    for cases in sets.values():
        scene = Scene.of(cases[0])
        pieces = cv2.connectedComponents((scene.strokes > 0).view(np.uint8))[1]
        guide = segtool.Guide(scene.image, jobs=1)
        guide.segment(scene.strokes * (pieces < pieces.max()))
        actions = [partial(segment, scene.image, scene.strokes) for segment in (peer, guided)]
        slow, fresh, again = medians(*actions, partial(guide.segment, scene.strokes), rounds=ROUNDS)
        ratios.append((slow / fresh, slow / again))
    yield row("`segment_guided`", [fresh for fresh, _ in ratios])
    yield row("Again, after one more stroke", [again for _, again in ratios])


@click.command(help=HELP)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="Holds scenes/ and bench/.")
@click.option("--script", type=click.Path(exists=True), help="Has segment(image, strokes), to stand in for our forest.")
@click.option("--peer/--no-peer", default=True, help="Also score the forest, which takes minutes.")
@click.option("--sets", "starts", default="", help="The starts of set names, with commas. Default: all.")
@click.option("--half", type=click.Choice(list(HALVES)), default="all", help="The images' places in their sets.")
def main(parts, data, script, peer, starts, half) -> None:
    def chosen(sets: Sets, which: slice) -> Sets:
        return {name: cases[which] or cases for name, cases in sets.items() if name.startswith((*starts.split(","),))}

    everything = {folder.parent.name: paired(folder.parent) for folder in sorted(data.glob("scenes/*/strokes"))}
    scenes = chosen(everything, HALVES[half])
    collections = chosen({name: everything[name] for name in COLLECTIONS if name in everything}, HALVES["all"])
    mosaics = chosen({name: cases for name, cases in stored_sets(data).items() if name in MOSAICS}, HALVES[half])
    rival = runpy.run_path(script)["segment"] if script else forest.segment
    segmenters = [("Random forest", rival)] * peer + [("`segment-guided`", guided)]
    learners = [("Random forest", forest.learn)] * peer + [("`segment-guided`", learn_guided)]
    more = (own_row(f"{n} a class, {wrong:.0%} wrong", guided, scenes, (n, wrong)) for n, wrong in PAINTINGS)
    tables = {  # the rows are worked out as they are printed
        "own": ("Each image from its own strokes: mean IoU × 100", scenes, (own_row(*s, scenes) for s in segmenters)),
        "three": (
            "Strokes on three images: mean IoU × 100",
            collections,
            (three_row(*s, collections) for s in learners),
        ),
        "more": ("Simulated strokes: mean IoU × 100", scenes, more),
        "mosaics": ("Mosaics: % of pixels wrong", mosaics, mosaic_rows(mosaics)),
        "confidence": ("Rank correlation of confidence and accuracy", collections, map(confidence_row, [collections])),
        "speed": (f"Times as fast as the forest, on one core of {machine()}", scenes, speed_rows(rival, scenes)),
    }
    for part in parts or PARTS:
        title, sets, rows = tables[part]
        with one_core() if part == "speed" else nullcontext():
            if sets:
                print_table(title, ["", *sets, "Mean"], rows)


if __name__ == "__main__":
    main()
