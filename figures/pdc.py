"""The figures of the paper on parametric distributional clustering."""

import numpy as np

from benchmarks.peers import normalized_cuts
from figures.layout import TOP, Panel, captioned, panels
from figures.runs import COLOUR_ALONE, PHOTOGRAPH_CLASSES, run_default, run_paper
from figures.sources import Source
from segtool.data.arrays import UInt8
from segtool.report.overlay import tint
from segtool.report.pictures import fitted, resize_picture
from segtool.report.sheet import MARGIN
from segtool.report.solver_plots import draw_site, typical_site


def site_against_class(source: Source) -> bytes:
    """Fig. 1."""
    found = run_paper(source.pictures()[0], "pdc", PHOTOGRAPH_CLASSES)
    fit, names = found.fit, found.fit.solver_run.channel_names
    caption = (
        "The paper claims that a class's density describes the histograms of its sites. "
        "Roughly reproduced, as judged by eye. "
        "Grey: the marginal histograms of one site, of median distance from the mean of the largest class. Orange: "
        "that class's continuous density, a mixture of the Gaussians that all classes share. Preset paper-pdc. "
        f"{source.credit}"
    )
    sheet = captioned("PDC, Fig. 1: a site's histogram against its class's density", caption, 560)
    default = run_default(source.pictures()[0], "pdc", PHOTOGRAPH_CLASSES)
    for top, title, run in ((TOP, "as published", found), (TOP + 280, "default", default)):
        sheet.text(MARGIN, top, title)
        rows, cols = run.picture.shape[:2]
        sheet.picture(
            MARGIN,
            top + 24,
            resize_picture(run.overlay(), fitted((rows, cols), min(370, 240 * max(rows, cols) // rows))),
        )
    site = typical_site(fit.solver_run.sites, fit.solver_run.solution)
    for place, channel in enumerate([0, 1, 2, -3, -2, -1]):
        left, top = 440 + place % 3 * 320, TOP + place // 3 * 280
        sheet.text(left, top, names[channel])
        draw_site(sheet.axes(left, top + 24, 286, 210), fit.solver_run.sites, fit.solver_run.solution, site, channel)
    return sheet.png()


def colour_against_texture(source: Source) -> bytes:
    """Fig. 2."""
    rows = []
    for path, picture in zip(source.paths[:2], source.pictures(), strict=False):
        colour, both = (run_paper(picture, "pdc", PHOTOGRAPH_CLASSES, changes) for changes in (COLOUR_ALONE, None))
        published = [("as published, colour alone", colour.overlay()), ("with texture", both.overlay())]
        rows.append([(path.name, both.picture), *published, _default(picture)])
    caption = (
        "The paper claims that texture helps to find objects. Reproduced only slightly, on the photographs of "
        f"docs/claims.md. Three classes, with the preset paper-pdc and with default settings. {source.credit}"
    )
    return panels("PDC, Fig. 2: colour alone against colour and texture", rows, caption)


def beside_normalized_cuts(source: Source) -> bytes:
    """Fig. 3."""
    rows = []
    for path, picture in zip(source.paths, source.pictures(), strict=True):
        found = run_paper(picture, "pdc", PHOTOGRAPH_CLASSES)
        numbers, cuts = np.unique(normalized_cuts(picture), return_inverse=True)
        overlay = tint(found.picture, (cuts % 255 + 1).astype(np.uint8))
        rows.append(
            [
                (path.name, found.picture),
                (f"as published, k = {found.fit.model.k}", found.overlay()),
                _default(picture),
                (f"Normalized Cuts, k = {len(numbers)}", overlay),
            ]
        )
    caption = (
        "The paper claims that three classes find objects as well as Normalized Cuts with more segments. "
        "Not reproduced by the preset paper-pdc, on the photographs of docs/claims.md. "
        "Normalized Cuts is scikit-image's, on the mean colours of superpixels, and "
        f"chooses its own k; the paper compares with a stronger one that has texture and contour cues. {source.credit}"
    )
    return panels("PDC, Fig. 3: three classes beside Normalized Cuts", rows, caption)


def _default(picture: UInt8) -> Panel:
    found = run_default(picture, "pdc", PHOTOGRAPH_CLASSES)
    return f"default, as {found.fit.model.mode}", found.overlay()
