"""The figures of the paper on hierarchical texture segmentation."""

from benchmarks.mosaics import Mosaic
from figures.layout import TOP, Panel, captioned, panels
from figures.runs import Run, run_paper
from figures.sources import Source
from segtool.report.overlay import paint
from segtool.report.tree_plots import draw_ranges

PATCHES = 16
MANY_TEXTURES, FEW_TEXTURES = 16, 7
AERIAL_LEVELS = (2, 3, 4, 6, 9)  # the first split, and the levels that the paper names
SETUP = "Preset paper-hier: 12 Gabor channels, 24 leaves, 150 random pairs a site and no spatial prior."


def sixteen_textures(plates: Source) -> bytes:
    """Fig. 1."""
    (mosaic,) = plates.mosaics([0], MANY_TEXTURES, PATCHES)
    found = run_paper(mosaic.image, "hier", MANY_TEXTURES)
    rows = [_against_truth(mosaic, found), [_level(found, k) for k in (4, 11, 24)]]
    return panels("Hier, Fig. 1: a mosaic of 16 textures", rows, f"{SETUP} {_ranking(found)} {plates.credit}")


def unconnected_patches(plates: Source) -> bytes:
    """Fig. 2."""
    mosaics = plates.mosaics([0, 1], FEW_TEXTURES, PATCHES)
    runs = [run_paper(mosaic.image, "hier", FEW_TEXTURES) for mosaic in mosaics]
    caption = f"{SETUP} {_ranking(*runs)} The paper's patches are aerial images of vegetation."
    rows = list(map(_against_truth, mosaics, runs))
    return panels("Hier, Fig. 2: 16 patches of 7 textures", rows, f"{caption} {plates.credit}")


def aerial_hierarchy(aerial: Source) -> bytes:
    """Fig. 3."""
    found = _aerial_run(aerial)
    shown = [("image", found.picture), *(_level(found, k) for k in AERIAL_LEVELS)]
    caption = f"The first split, and the levels that the paper names. {SETUP} {_ranking(found)}"
    return panels(
        "Hier, Fig. 3: the hierarchy of an aerial image", [shown[:3], shown[3:]], f"{caption} {aerial.credit}"
    )


def validation_plots(plates: Source, aerial: Source) -> bytes:
    """Fig. 4."""
    (mosaic,) = plates.mosaics([0], MANY_TEXTURES, PATCHES)
    runs = {
        "(a) the mosaic of Fig. 1; orange is the true k": run_paper(mosaic.image, "hier", MANY_TEXTURES),
        "(b) the image of Fig. 3; orange is its first split": _aerial_run(aerial),
    }
    caption = (
        "The level of least cost + λ log k, for each λ. A level with no bar is best for no λ, and a longer bar is a "
        f"more stable level. The grey ranges have no end. {SETUP} {plates.credit} {aerial.credit}"
    )
    sheet = captioned("Hier, Fig. 4: the validation criterion", caption, 480)
    for left, (name, found) in zip((80, 770), runs.items(), strict=True):
        sheet.text(left, TOP, name)
        draw_ranges(sheet.axes(left, TOP + 30, 600, 390), found.validation)
    return sheet.png()


def _aerial_run(aerial: Source) -> Run:
    return run_paper(aerial.pictures()[0], "hier", AERIAL_LEVELS[0])


def _against_truth(mosaic: Mosaic, found: Run) -> list[Panel]:
    truth = found.matched(mosaic.truth)
    result = f"k = {found.fit.model.k}: {(truth != found.maps.labels).mean():.1%} of pixels wrong"
    return [("mosaic", found.picture), ("truth", paint(truth)), (result, found.overlay())]


def _level(found: Run, k: int) -> Panel:
    validation = found.validation
    kind = "the leaves" if k >= validation.hierarchy.depth else "stable" if k in validation.ranked else "not stable"
    return f"k = {k}, {kind}", found.overlay(k)


def _ranking(*runs: Run) -> str:
    lists = (", ".join(map(str, found.validation.ranked)) or "none" for found in runs)
    return f"Stable k, the most stable first: {'; and below, '.join(lists)}."
