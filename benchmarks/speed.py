"""The speed tables. Every claim is a ratio of two times from one run."""

import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

import segtool
from benchmarks import sweep
from benchmarks.mosaics import read_picture
from benchmarks.recipe import gabor_kmeans
from benchmarks.stages import stage_shares
from benchmarks.tables import print_table
from benchmarks.timing import SEGTOOL, Action, machine, medians, one_core, process
from benchmarks.workload import Workload
from segtool.parallel.heap import keep_freed_memory

METHODS = {"pdc": segtool.segment_pdc, "hier": segtool.segment_hier}
LEAST_SHARE = 0.02  # smaller stages are listed together
FOLDER_IMAGES = 100
OUR_RECIPE = Path(__file__).with_name("recipe.py")
PLANES = (20, 200)
SIDES = (512, 1619, 5120)  # each has ten times the pixels of the one before


def warm(work: Workload) -> None:
    """The Python functions against Gabor + k-means."""

    def rows() -> Iterator[list[str]]:
        for kind, (images, k) in work.kinds.items():
            actions = [partial(_each, segment, images, k) for segment in (work.rival, *METHODS.values())]
            rival, *ours = (1000 * seconds / len(images) for seconds in medians(*actions, rounds=work.rounds))
            yield [kind, f"{rival:.0f} ms", *(f"{time:.0f} ms, {rival / time:.2f}× as fast" for time in ours)]

    with one_core():
        print_table("One image, warm, one core", ["", "Gabor + k-means", "`segment_pdc`", "`segment_hier`"], rows())


def stages(work: Workload) -> None:
    """Where the time of those calls goes."""
    columns: dict[str, Counter[str]] = {}
    with one_core():
        for method, segment in METHODS.items():
            for kind, (images, k) in work.kinds.items():
                _each(segment, images, k)
                columns[f"{method}: {kind}"] = stage_shares(partial(_each, segment, images * work.rounds, k))
    names = sorted(
        {name for shares in columns.values() for name in shares if "." in name and shares[name] >= LEAST_SHARE}
    )
    rows = [[f"`{name}`", *(f"{shares[name]:.0%}" for shares in columns.values())] for name in names]
    rest = ["The rest", *(f"{1 - sum(shares[name] for name in names):.0%}" for shares in columns.values())]
    print_table("Each stage's share of the time", ["", *columns], [*rows, rest])


def commands(work: Workload) -> None:
    """Whole processes, where starting up decides."""
    photograph, python = work.photograph_files[0], sys.executable
    recipe = _script(work.recipe or OUR_RECIPE, work)
    pairs = [
        (
            f"`segment-{method}`, one photograph",
            process(SEGTOOL, f"segment-{method}", photograph, "-k", 3),
            "Gabor + k-means as a script",
            recipe,
        )
        for method in METHODS
    ]
    pairs.append(
        (
            "`--help`",
            process(SEGTOOL, "--help"),
            "importing click and yaml",
            process(python, "-c", "import click, yaml"),
        )
    )

    def rows() -> Iterator[list[str]]:
        for name, action, rival_name, rival in pairs:
            ours, theirs = medians(action, rival, rounds=work.rounds)
            yield [f"{name}, against {rival_name}", f"{ours:.3f} s", f"{theirs:.3f} s", f"{ours / theirs:.2f}×"]

    print_table("Whole commands, one core", ["", "segtool", "Against", "Ratio of times"], rows())


def cores(work: Workload) -> None:
    """A folder of photographs: the command against the function, and two cores against one."""
    keep_freed_memory()  # as in a worker, or page faults would slow the function alone
    folder = work.folder(FOLDER_IMAGES)
    images = [read_picture(path) for path in sorted(folder.iterdir())]

    def rows() -> Iterator[list[str]]:
        for method, segment in METHODS.items():
            runs = (process(SEGTOOL, f"segment-{method}", folder, "-k", 3, cores=count) for count in (1, 2))
            function, one, two = medians(partial(_each, segment, images, 3), *runs, rounds=work.rounds)
            yield [f"`segment-{method}`", f"{one:.2f} s", f"{one / function:.2f}×", f"{one / two:.2f}×"]

    header = ["", "One core", "Its time over the function's", "Gain from two cores"]
    with one_core():
        print_table(f"A folder of {FOLDER_IMAGES} photographs", header, rows())


def first_run(work: Workload) -> None:
    """The run that compiles, timed once."""

    def rows() -> Iterator[list[str]]:
        for method in METHODS:
            cache = tempfile.mkdtemp(dir=work.scratch)
            run = process(SEGTOOL, f"segment-{method}", work.photograph_files[0], "-k", 3, NUMBA_CACHE_DIR=cache)
            yield [f"`segment-{method}`", f"{medians(run, rounds=1, warm=False)[0]:.1f} s"]

    print_table("The first run after installing, one core", ["", "Time"], rows())


def growth(work: Workload) -> None:
    """The time per pixel, plane and file, at ten times as many."""

    def rows() -> Iterator[list[str]]:
        for mode in sweep.MODES:
            images = [work.of_mode(mode, (side, side)) for side in SIDES]
            yield from timed([f"{mode}, {side}² pixels" for side in SIDES], mode, images)
        for mode in ("textures", "phases"):
            plane = work.of_mode(mode, (256, 256))
            stacks = [np.stack([np.roll(plane, shift, 1) for shift in range(count)])[..., None] for count in PLANES]
            yield from timed([f"{mode}, {count} planes of 256²" for count in PLANES], mode, stacks)
        runs = (process(SEGTOOL, "segment-pdc", work.folder(count, 128), "-k", 3) for count in (100, 1000))
        yield from _growth_rows(["100 files of 128²", "1,000 files of 128²"], medians(*runs, rounds=work.rounds))

    def timed(names: list[str], mode: str, images: list) -> Iterator[list[str]]:
        with one_core():
            times = medians(*(sweep.segmenting(mode, image) for image in images), rounds=work.rounds)
        return _growth_rows(names, times)

    print_table("Ten times the work, one core", ["", "Time", "Time per unit, against the row above"], rows())


def recipes(work: Workload) -> None:
    """Our own Gabor + k-means against the one that --recipe names."""

    def rows() -> Iterator[list[str]]:
        for kind, (images, k) in work.kinds.items():
            yield row(kind, *(partial(_each, segment, images, k) for segment in (gabor_kmeans, work.rival)))
        yield row("As a script", *(_script(script, work) for script in (OUR_RECIPE, work.recipe)))

    def row(name: str, *actions: Action) -> list[str]:
        ours, theirs = medians(*actions, rounds=work.rounds)
        return [name, f"{ours / theirs:.2f}×"]

    if work.recipe:
        with one_core():
            print_table(f"Our Gabor + k-means against {work.recipe.name}", ["", "Ratio of times"], rows())


def _script(recipe: Path, work: Workload) -> Action:
    return process(sys.executable, recipe.absolute(), work.photograph_files[0], 3, "labels.png")


def _growth_rows(names: list[str], times: list[float]) -> Iterator[list[str]]:
    for index, (name, seconds) in enumerate(zip(names, times, strict=True)):
        yield [name, f"{seconds:.3f} s", f"{seconds / times[index - 1] / 10:.2f}×" if index else ""]


def _each(segment: Callable, images: list, k: int) -> None:
    for image in images:
        segment(image, k=k)


QUICK = {"warm": warm, "stages": stages, "commands": commands}
PARTS = QUICK | {"cores": cores, "first-run": first_run, "growth": growth, "recipes": recipes} | sweep.PARTS


@click.command(help=f"Print the speed tables in Markdown: {', '.join(QUICK)} unless PARTS are named, or all.")
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, "all"]))
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Holds bench/SET/{images,truth}, brodatz/.")
@click.option("--recipe", type=click.Path(exists=True, path_type=Path), help="A script with segment(image, k).")
@click.option("--rounds", default=5, show_default=True)
def main(parts: tuple[str, ...], data: Path | None, recipe: Path | None, rounds: int) -> None:
    print(f"{machine()}. Medians of {rounds} alternating rounds, with default settings.")
    with tempfile.TemporaryDirectory() as scratch:
        work = Workload(data, recipe, rounds, Path(scratch))
        for part in PARTS if "all" in parts else parts or QUICK:
            PARTS[part](work)


if __name__ == "__main__":
    main()
