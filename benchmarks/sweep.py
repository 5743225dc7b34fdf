"""The time of everything besides the headline, to show where the worst gap is."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, get_args

import cv2
import imageio.v3 as iio
import numpy as np
import tifffile

import segtool
from benchmarks.mosaics import read_picture
from benchmarks.tables import print_table
from benchmarks.timing import SEGTOOL, Action, medians, one_core, process
from benchmarks.workload import Workload, three_strokes
from segtool.data.arrays import Array
from segtool.data.windows import read_all, whole
from segtool.report.overlay import draw_overlay
from segtool.settings.run import Extra, InputSettings
from segtool.storage.arrays import array_raster
from segtool.storage.images import open_raster

LARGE = (4000, 6000)
MODES = ("textures", "objects", "phases", "guided")
SHAPES, BANDS = ((128, 128), (512, 512), LARGE), (10, 200)
PHASE_SIDES = (1500, 4743)  # ten times the pixels
MANY = 1000
EXTRAS = "colour,regions,confidence,geojson"


def segmenting(mode: str, image: Array, **options: Any) -> Action:
    """Return an action that finds three classes in a given mode."""
    if mode == "guided":
        return partial(segtool.segment_guided, image, three_strokes(image.shape), **options)
    return partial(segtool.segment_pdc, image, 3, mode=mode, **options)


def modes(work: Workload) -> None:
    """Every mode on small and large images, many bands and a mask."""

    def cases(mode: str) -> Iterator[tuple[Array, dict[str, Any]]]:
        yield from ((work.of_mode(mode, shape), {}) for shape in SHAPES)
        image = work.of_mode(mode, (512, 512))
        for count in BANDS:
            bands = [np.roll(np.atleast_3d(image)[..., 0], band % 7, 1) * np.uint16(1 + band) for band in range(count)]
            yield np.dstack(bands), {}
        yield image, {"mask": _disc(512)}

    def cell(mode: str, image: Array, options: dict[str, Any]) -> str:
        return _per_pixel(medians(segmenting(mode, image, **options), rounds=work.rounds)[0], image)

    header = ["", *(f"{cols}×{rows}" for rows, cols in SHAPES), *(f"512², {n} bands" for n in BANDS), "512², a mask"]
    with one_core():
        rows = ([mode, *(cell(mode, *case) for case in cases(mode))] for mode in MODES)
        print_table("Each mode, warm, one core, three classes", header, rows)


def formats(work: Workload) -> None:
    """Reading a photograph of 24 megapixels."""
    image = work.of_mode("objects", LARGE)
    tiled = partial(tifffile.imwrite, tile=(256, 256), compression="zstd")
    files: dict[str, tuple[Callable[..., object], Array]] = {
        **{f"8-bit{suffix}": (iio.imwrite, image) for suffix in (".jpg", ".png", ".webp", ".bmp", ".ppm", ".tif")},
        "8-bit.npy": (np.save, image),
        "16-bit.png": (cv2.imwrite, image * np.uint16(257)),
        "16-bit-tiled.tif": (tiled, image * np.uint16(257)),
        "float.tif": (tifffile.imwrite, image / np.float32(255)),
    }
    for name, (write, pixels) in files.items():
        write(str(work.scratch / name), pixels)
    with one_core():
        actions = {name: partial(_read, work.scratch / name) for name in files}
        _print_times("Reading 24 megapixels of RGB, one core", actions, work)


def outputs(work: Workload) -> None:
    """Each further output, on phases with very many regions."""
    files = [work.scratch / f"phases-{side}.png" for side in PHASE_SIDES]
    for file, side in zip(files, PHASE_SIDES, strict=True):
        cv2.imwrite(str(file), work.of_mode("phases", (side, side)))
    choices = [(), *(("--save", extra) for extra in get_args(Extra)), ("--min-size", "50")]

    def rows() -> Iterator[list[str]]:
        for words in choices:
            runs = (process(SEGTOOL, "segment-pdc", file, "-k", 3, "--mode", "phases", *words) for file in files)
            yield [" ".join(words) or "The defaults", *(f"{t:.2f} s" for t in medians(*runs, rounds=work.rounds))]

    print_table("`segment-pdc` on fine phases, one core", ["", *(f"{side}²" for side in PHASE_SIDES)], rows())


def inputs(work: Workload) -> None:
    """Both methods on other bands, sizes, k, masks and presets."""
    grey, photograph = work.mosaics("fresh5", (512, 512), 1)[0], read_picture(work.photograph_files[-1])
    colour = np.dstack([np.roll(grey, shift, axis=1) for shift in range(3)])
    cases = {
        "grey, 512²": (grey, {}),
        "colour, 512²": (colour, {}),
        "16 bits": (grey * np.uint16(257), {}),
        "float": (grey / 255, {}),
        "a mask": (grey, {"mask": _disc(512)}),
        **{f"{side}²": (work.mosaics("fresh5", (side, side), 1)[0], {}) for side in (128, 1024, 2048)},
        **{f"k = {k}": (grey, {"k": k}) for k in (2, 16, 64, "auto")},
        "the paper's preset": (grey, {"config": "paper-{}"}),
        "a photograph, auto": (photograph, {"k": "auto"}),
        "a photograph, 24 megapixels": (work.of_mode("objects", LARGE), {"k": 3}),
        "a mosaic, 24 megapixels": (work.mosaics("fresh5", LARGE, 1)[0], {}),
    }

    def rows() -> Iterator[list[str]]:
        for name, (image, options) in cases.items():
            actions = []
            for method in ("pdc", "hier"):
                preset = {"config": options["config"].format(method)} if "config" in options else {}
                actions.append(partial(getattr(segtool, f"segment_{method}"), image, **{"k": 5} | options | preset))
            yield [name, *(_per_pixel(seconds, image) for seconds in medians(*actions, rounds=work.rounds))]

    with one_core():
        print_table(
            "Other inputs, warm, one core, k = 5 unless stated", ["", "`segment_pdc`", "`segment_hier`"], rows()
        )


def functions(work: Workload) -> None:
    """The other functions and drawing, on a 512² mosaic."""
    image = work.mosaics("fresh5", (512, 512), 1)[0]
    model, labels, raster = (
        segtool.fit([image], k=5),
        segtool.segment_pdc(image, k=5).labels,
        array_raster(image, InputSettings(), None),
    )
    actions = {
        "`fit`": partial(segtool.fit, [image], k=5),
        "`apply`": partial(model.apply, image),
        "`save`": partial(model.save, work.scratch / "model.npz"),
        "`load_model`": partial(segtool.load_model, work.scratch / "model.npz"),
        "`validate`": partial(segtool.validate, image),
        "`extract_features`": partial(segtool.extract_features, image),
        "`score`": partial(segtool.score, labels, labels.T),
        "Drawing an overlay": partial(draw_overlay, raster.read(whole(raster.info)), labels),
    }
    with one_core():
        _print_times("Other functions on 512², warm, one core", actions, work)


def other_commands(work: Workload) -> None:
    """Each command on one photograph."""
    photograph, model, run = work.photograph_files[0], work.scratch / "photograph.npz", work.scratch / "one"
    iio.imwrite(strokes := work.scratch / "strokes.png", three_strokes(read_picture(photograph).shape))
    lines = {
        "`segment-pdc`": ("segment-pdc", photograph),
        "`segment-pdc`, already done": ("segment-pdc", photograph, "-o", run),
        f"`segment-pdc --save {EXTRAS}`": ("segment-pdc", photograph, "--save", EXTRAS),
        "`segment-pdc --save plots`": ("segment-pdc", photograph, "--save", "plots"),
        "`segment-hier --levels all`": ("segment-hier", photograph, "--levels", "all"),
        "`segment-guided`": ("segment-guided", photograph, "--strokes", strokes),
        "`validate`": ("validate", photograph),
        "`features`": ("features", photograph),
        "`fit`": ("fit", photograph, "-o", model, "--overwrite"),
        "`apply`": ("apply", model, photograph),
        "`score`": ("score", run / "labels", run / "labels"),
        "`report`": ("report", run),
        "`config`": ("config",),
    }
    _print_times("Each command on one photograph, one core", {n: process(SEGTOOL, *w) for n, w in lines.items()}, work)


def many(work: Workload) -> None:
    """The commands that read a whole run."""
    folder, run = work.folder(MANY, 128), work.scratch / "many"
    segment = process(SEGTOOL, "segment-hier", folder, "-o", run, cores=2)
    segment()
    actions = {
        "`segment-hier`, already done": segment,
        "`score`": process(SEGTOOL, "score", run / "labels", run / "labels", cores=2),
        "`validate`": process(SEGTOOL, "validate", run, cores=2),
        "`report`": process(SEGTOOL, "report", run, cores=2),
    }
    rows = ([name, f"{medians(action, rounds=1, warm=False)[0]:.1f} s"] for name, action in actions.items())
    print_table(f"A run of {MANY} images of 128², two cores, timed once", ["", "Time"], rows)


def _read(path: Path) -> None:
    read_all(open_raster(path, InputSettings(), None))


def _disc(side: int) -> Array:
    return np.hypot(*np.indices((side, side)) - side / 2) < 0.47 * side


def _per_pixel(seconds: float, image: Array) -> str:
    return f"{1e3 * seconds:.0f} ms, {1e9 * seconds / (image.shape[0] * image.shape[1]):.0f} ns/px"


def _print_times(title: str, actions: dict[str, Action], work: Workload) -> None:
    rows = ([name, f"{1e3 * medians(action, rounds=work.rounds)[0]:.1f} ms"] for name, action in actions.items())
    print_table(title, ["", "Time"], rows)


PARTS = {"modes": modes, "formats": formats, "outputs": outputs, "inputs": inputs}
PARTS |= {"functions": functions, "other-commands": other_commands, "many": many}
