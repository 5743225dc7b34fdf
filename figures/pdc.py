"""The figures of the paper on parametric distributional clustering."""

import numpy as np

from benchmarks.peers import normalized_cuts
from figures.layout import TOP, captioned, panels
from figures.runs import COLOUR_ALONE, PHOTOGRAPH_CLASSES, run_paper
from figures.sources import Source
from segtool.report.overlay import tint
from segtool.report.pictures import fitted, resize_picture
from segtool.report.sheet import MARGIN
from segtool.report.solver_plots import draw_site, typical_site


def site_against_class(source: Source) -> bytes:
    """Fig. 1."""
    found = run_paper(source.pictures()[0], "pdc", PHOTOGRAPH_CLASSES)
    fit, names = found.fit, found.fit.solver_run.channel_names
    caption = (
        "Grey: the marginal histograms of one site, of median distance from the mean of the largest class. Orange: "
        "that class's continuous density, a mixture of the Gaussians that all classes share. Preset paper-pdc. "
        f"{source.credit}"
    )
    sheet = captioned("PDC, Fig. 1: a site's histogram against its class's density", caption, 410)
    sheet.picture(MARGIN, TOP + 24, resize_picture(found.overlay(), fitted(found.picture.shape, 370)))
    site = typical_site(fit.solver_run.sites, fit.solver_run.solution)
    for place, channel in enumerate([0, 1, 2, -3, -2, -1]):
        left, top = 440 + place % 3 * 320, TOP + place // 3 * 200
        sheet.text(left, top, names[channel])
        draw_site(sheet.axes(left, top + 24, 286, 140), fit.solver_run.sites, fit.solver_run.solution, site, channel)
    return sheet.png()


def colour_against_texture(source: Source) -> bytes:
    """Fig. 2."""
    rows = []
    for path, picture in zip(source.paths[:2], source.pictures(), strict=False):
        colour, both = (run_paper(picture, "pdc", PHOTOGRAPH_CLASSES, changes) for changes in (COLOUR_ALONE, None))
        rows.append(
            [(path.name, both.picture), ("colour alone", colour.overlay()), ("colour and texture", both.overlay())]
        )
    caption = f"Three classes with the preset paper-pdc, without and with its Gabor channels. {source.credit}"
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
                (f"PDC, k = {found.fit.model.k}", found.overlay()),
                (f"Normalized Cuts, k = {len(numbers)}", overlay),
            ]
        )
    caption = (
        "PDC with the preset paper-pdc. Normalized Cuts is scikit-image's, on the mean colours of superpixels, and "
        f"chooses its own k; the paper compares with a stronger one that has texture and contour cues. {source.credit}"
    )
    return panels("PDC, Fig. 3: three classes beside Normalized Cuts", rows, caption)
