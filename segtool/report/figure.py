"""A figure for publication: the image beside its classes, with a scale bar and a legend of names and shares."""

import io
import math
import textwrap
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from segtool.data.arrays import UInt8
from segtool.data.record import ClassRecord
from segtool.frozen import frozen
from segtool.report.pictures import resize_picture
from segtool.report.sheet import FONT, printable

WIDTH, TALLEST_PANEL, GAP = 7.0, 4.5, 0.08  # in inches; the width is that of a journal's page
DPI = 300
BAR_SHARE = 0.3  # the most of the image's width that the scale bar takes
NAME_LETTERS = 40  # a longer name is wrapped
LEGEND_LETTERS, SWATCH_LETTERS = 100, 7  # fit across the figure; are as wide as an entry's colour and spacing
LENGTHS = {"km": 1e9, "m": 1e6, "mm": 1e3, "µm": 1.0, "nm": 1e-3}  # in micrometres
STYLE = {"font.family": FONT, "font.size": 9, "text.parse_math": False, "pdf.fonttype": 42}  # 42 keeps text editable


@frozen
class Extent:
    """The size of the whole image: in micrometres, or in pixels where it has no calibration."""

    width: float
    height: float
    is_calibrated: bool


def draw_figure(
    picture: UInt8, painted: UInt8, classes: Sequence[ClassRecord], extent: Extent, caption: str
) -> tuple[bytes, bytes]:
    """Return the figure as PDF and as PNG. The two pictures are RGB, and any caption goes above the legend."""
    # The user's own matplotlibrc might call for LaTeX, which would take names for commands.
    with matplotlib.rc_context(STYLE | {"text.usetex": False}):  # type: ignore[arg-type]
        figure = _laid_out(picture, painted, classes, extent, caption)
        pdf, png = io.BytesIO(), io.BytesIO()
        figure.savefig(pdf, format="pdf", dpi=DPI, bbox_inches="tight", metadata={"CreationDate": None})
        figure.savefig(png, format="png", dpi=DPI, bbox_inches="tight", pil_kwargs={"compress_level": 3})
    return pdf.getvalue(), png.getvalue()


def _laid_out(picture: UInt8, painted: UInt8, classes: Sequence[ClassRecord], extent: Extent, caption: str) -> Figure:
    shape = extent.height / extent.width
    is_wide = shape < 0.4  # then one panel goes above the other
    width = min(WIDTH if is_wide else (WIDTH - GAP) / 2, TALLEST_PANEL / shape)
    size = (width, 2 * width * shape + GAP) if is_wide else (2 * width + GAP, width * shape)
    figure = Figure(size)
    figure.set_layout_engine("none")
    across, down = width / size[0], width * shape / size[1]
    panels = figure.add_axes((0, 1 - down, across, down)), figure.add_axes((1 - across, 0, across, down))
    for axes, shown in zip(panels, (picture, painted), strict=True):
        axes.imshow(
            _at_most(shown, math.ceil(width * DPI)),
            extent=(0, extent.width, extent.height, 0),
            aspect="auto",
            interpolation="none",
        )
        axes.set_axis_off()
    _draw_scale_bar(panels[0], extent, extent.width / width)
    entries = [_entry(entry) for entry in classes]
    letters = max(len(line) for words in entries for line in words.split("\n"))
    figure.legend(
        [Patch(facecolor=entry.colour, edgecolor="0.3", linewidth=0.4) for entry in classes],
        entries,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=max(1, LEGEND_LETTERS // (letters + SWATCH_LETTERS)),
        frameon=False,
        handlelength=1.2,
        title=caption or None,
    )
    return figure


def _at_most(picture: UInt8, cols: int) -> UInt8:
    """A small picture keeps its own pixels. A large one is averaged here, since matplotlib takes seconds over it."""
    factor = cols / picture.shape[1]
    return picture if factor >= 1 else resize_picture(picture, (math.ceil(picture.shape[0] * factor), cols))


def _entry(entry: ClassRecord) -> str:
    share = "<0.1%" if 0 < entry.share < 0.0005 else f"{entry.share:.1%}"
    return printable(f"{textwrap.fill(entry.name or f'Class {entry.id}', NAME_LETTERS)} ({share})")


def _draw_scale_bar(axes: Axes, extent: Extent, inch: float) -> None:
    """Draw it black on white, in the bottom left corner. `inch` is the length in the image of an inch of paper."""
    length, words = scale_bar(extent)
    margin, box_width = 0.05 * inch, max(length, 0.075 * inch * len(words)) + 0.1 * inch
    middle, bottom = margin + box_width / 2, extent.height - margin
    axes.add_patch(Rectangle((margin, bottom), box_width, -0.27 * inch, facecolor="white", clip_on=False))
    axes.add_patch(
        Rectangle((middle - length / 2, bottom - 0.04 * inch), length, -0.035 * inch, facecolor="black", clip_on=False)
    )
    axes.text(middle, bottom - 0.09 * inch, words, ha="center", va="bottom", color="black", size=8)


def scale_bar(extent: Extent) -> tuple[float, str]:
    """Return a length of 1, 2 or 5 times a power of ten, and its words."""
    most = BAR_SHARE * extent.width if extent.is_calibrated else max(1, BAR_SHARE * extent.width)
    power = 10.0 ** np.floor(np.log10(most))
    length = float(power * max(step for step in (1, 2, 5) if step == 1 or step * power <= most))
    if not extent.is_calibrated:
        return length, f"{length:g} px"
    unit = next((unit for unit, size in LENGTHS.items() if length >= 0.99 * size), "nm")
    return length, f"{length / LENGTHS[unit]:g} {unit}"
