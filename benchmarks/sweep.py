"""The time of everything besides the headline, to show where the worst gap is."""

from collections.abc import Iterator
from functools import partial

import cv2
import imageio.v3 as iio
import numpy as np

import segtool
from benchmarks.mosaics import read_picture
from benchmarks.tables import print_table
from benchmarks.timing import SEGTOOL, Action, medians, one_core, process
from benchmarks.workload import Workload
from segtool.data.windows import whole
from segtool.report.overlay import draw_overlay
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from segtool.storage.images import open_raster

LARGE = (4000, 6000)
MANY = 1000
EXTRAS = "colour,regions,confidence,geojson"


def inputs(work: Workload) -> None:
    """Both methods on other bands, sizes, k, masks and presets."""
    grey, photograph = work.mosaics("fresh5", (512, 512), 1)[0], read_picture(work.photograph_files[-1])
    bands = np.dstack([np.roll(grey, shift, axis=1) for shift in range(10)])
    disc = np.hypot(*np.indices(grey.shape) - 256) < 240
    cases = {
        "grey, 512²": (grey, {}),
        "colour, 512²": (bands[..., :3].copy(), {}),
        "ten bands, 512²": (bands, {}),
        "16 bits": (grey * np.uint16(257), {}),
        "float": (grey / 255, {}),
        "a mask": (grey, {"mask": disc}),
        **{f"{side}²": (work.mosaics("fresh5", (side, side), 1)[0], {}) for side in (128, 1024, 2048)},
        **{f"k = {k}": (grey, {"k": k}) for k in (2, 16, 64, "auto")},
        "the paper's preset": (grey, {"config": "paper-{}"}),
        "a photograph, auto": (photograph, {"k": "auto"}),
        "a photograph, 24 megapixels": (cv2.resize(photograph, LARGE[::-1], interpolation=cv2.INTER_CUBIC), {"k": 3}),
        "a mosaic, 24 megapixels": (work.mosaics("fresh5", LARGE, 1)[0], {}),
    }

    def rows() -> Iterator[list[str]]:
        for name, (image, options) in cases.items():
            actions = []
            for method in ("pdc", "hier"):
                preset = {"config": options["config"].format(method)} if "config" in options else {}
                actions.append(partial(getattr(segtool, f"segment_{method}"), image, **{"k": 5} | options | preset))
            pixels = image.shape[0] * image.shape[1]
            yield [
                name,
                *(f"{1e3 * t:.0f} ms, {1e9 * t / pixels:.0f} ns/px" for t in medians(*actions, rounds=work.rounds)),
            ]

    with one_core():
        print_table(
            "Other inputs, warm, one core, k = 5 unless stated", ["", "`segment_pdc`", "`segment_hier`"], rows()
        )


def functions(work: Workload) -> None:
    """The other functions, reading and drawing, on a 512² mosaic."""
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
    for suffix in (".png", ".jpg", ".tif"):
        iio.imwrite(path := work.scratch / f"mosaic{suffix}", image)
        actions[f"Reading {suffix}"] = partial(open_raster, path, InputSettings(), None)
    with one_core():
        _print_times("Other functions on 512², warm, one core", actions, work)


def other_commands(work: Workload) -> None:
    """Each command on one photograph."""
    photograph, model, run = work.photograph_files[0], work.scratch / "photograph.npz", work.scratch / "one"
    lines = {
        "`segment-pdc`": ("segment-pdc", photograph),
        "`segment-pdc`, already done": ("segment-pdc", photograph, "-o", run),
        f"`segment-pdc --save {EXTRAS}`": ("segment-pdc", photograph, "--save", EXTRAS),
        "`segment-pdc --save plots`": ("segment-pdc", photograph, "--save", "plots"),
        "`segment-hier --levels all`": ("segment-hier", photograph, "--levels", "all"),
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


def _print_times(title: str, actions: dict[str, Action], work: Workload) -> None:
    rows = ([name, f"{1e3 * medians(action, rounds=work.rounds)[0]:.1f} ms"] for name, action in actions.items())
    print_table(title, ["", "Time"], rows)


PARTS = {"inputs": inputs, "functions": functions, "other-commands": other_commands, "many": many}
