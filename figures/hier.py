"""The figures of the paper on hierarchical texture segmentation, each with segtool's default beside the method."""

from collections.abc import Sequence

from benchmarks.mosaics import Mosaic
from figures.layout import TOP, Panel, captioned, panels
from figures.runs import Run, run_default, run_paper
from figures.sources import Source
from segtool.report.overlay import paint, tint
from segtool.report.tree_plots import ranges_picture

PATCHES = 16
MANY_TEXTURES, FEW_TEXTURES = 16, 7
AERIAL_LEVELS = (2, 3, 4, 9)  # the first split, and the levels that the paper finds stable
SETUP = (
    "As published is the preset paper-hier: 12 Gabor channels, 24 leaves, 150 random pairs a site, no spatial prior."
)


def sixteen_textures(plates: Source) -> bytes:
    """Fig. 1."""
    rows, verdict = _mosaics(plates.mosaics([0], MANY_TEXTURES, PATCHES), MANY_TEXTURES)
    caption = f"The paper claims that all 16 textures are found. {verdict} {SETUP} {plates.credit}"
    return panels("Hier, Fig. 1: a mosaic of 16 textures", rows, caption)


def unconnected_patches(plates: Source) -> bytes:
    """Fig. 2."""
    rows, verdict = _mosaics(plates.mosaics([0, 1], FEW_TEXTURES, PATCHES), FEW_TEXTURES)
    caption = f"The paper claims that the 7 textures are found, though their patches lie apart. {verdict} {SETUP}"
    return panels("Hier, Fig. 2: 16 patches of 7 textures", rows, f"{caption} {plates.credit}")


def aerial_hierarchy(aerial: Source) -> bytes:
    """Fig. 3."""
    (picture,) = aerial.pictures()
    published, default = (run(picture, "hier", "auto") for run in (run_paper, run_default))
    rows = [
        [(title, found.picture), *(_level(found, k) for k in AERIAL_LEVELS)]
        for title, found in (("as published", published), (f"default, as {default.fit.model.mode}", default))
    ]
    stable = [k for k in AERIAL_LEVELS[1:] if k in published.validation.ranked]
    verdict = (
        "Reproduced" if len(stable) == len(AERIAL_LEVELS[1:]) else "Partly reproduced" if stable else "Not reproduced"
    )
    caption = (
        f"The paper's first split parts land from sea, and it finds k = 3, 4 and 9 stable. {verdict} here as to those "
        f"levels: the published method's stable k are {_ranking(published)}. {SETUP} {aerial.credit}"
    )
    return panels("Hier, Fig. 3: the hierarchy of an aerial image", rows, caption)


def validation_plots(plates: Source, aerial: Source) -> bytes:
    """Fig. 4."""
    (mosaic,) = plates.mosaics([0], MANY_TEXTURES, PATCHES)
    runs = {
        f"{name}, {title}": run(picture, "hier", "auto")
        for name, picture in (("the mosaic of Fig. 1", mosaic.image), ("the image of Fig. 3", aerial.pictures()[0]))
        for title, run in (("as published", run_paper), ("default", run_default))
    }
    published, default = list(runs.values())[:2]
    verdict = "Reproduced" if MANY_TEXTURES in published.validation.ranked else "Not reproduced"
    caption = (
        f"The paper claims that k = 16 is stable for the mosaic. {verdict} here: the stable k are "
        f"{_ranking(published)}. The default chooses {default.fit.model.k}. A longer bar is a more stable level, "
        "and orange is the choice. "
        f"The default ranks k by its own evidence, and not by the paper's cost. {SETUP} {plates.credit} {aerial.credit}"
    )
    sheet = captioned("Hier, Fig. 4: the validation criterion", caption, 800)
    for place, (name, found) in enumerate(runs.items()):
        left, top = 80 + 690 * (place % 2), TOP + 400 * (place // 2)
        sheet.text(left, top, name)
        sheet.picture(left - 60, top + 20, ranges_picture(found.validation, 680, 370))
    return sheet.png()


def _mosaics(mosaics: Sequence[Mosaic], textures: int) -> tuple[list[list[Panel]], str]:
    """Return a row of pictures for each mosaic, and the sentences that say how many textures were found."""
    rows, counts = [], []
    for mosaic in mosaics:
        published, default = (run(mosaic.image, "hier", textures) for run in (run_paper, run_default))
        results = [_result("as published", published, mosaic), _result("default", default, mosaic)]
        rows.append([("mosaic", published.picture), ("truth", paint(mosaic.truth)), *results])
        counts.append([found.textures_found(mosaic.truth) for found in (published, default)])
    by_paper, by_default = (" and ".join(map(str, column)) for column in zip(*counts, strict=True))
    verdict = "Reproduced" if all(count == textures for count, _ in counts) else "Not reproduced"
    return rows, f"{verdict} here: the published method finds {by_paper}, and segtool's default {by_default}."


def _result(title: str, found: Run, mosaic: Mosaic) -> Panel:
    labels = found.in_ids_of(mosaic.truth)
    return f"{title}: {(labels != mosaic.truth).mean():.1%} of pixels wrong", tint(found.picture, labels)


def _level(found: Run, k: int) -> Panel:
    return f"k = {k}, {'stable' if k in found.validation.ranked else 'not stable'}", found.overlay(k)


def _ranking(found: Run) -> str:
    return (
        ", ".join(map(str, found.validation.ranked)) + ", the most stable first" if found.validation.ranked else "none"
    )
