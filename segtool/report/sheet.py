"""A page on which pictures, words and plots are placed by the pixel.

It uses matplotlib's objects and none of its global state, so that threads can draw at once. Fixed places also spare the
layout engines, which draw everything twice.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import LogLocator, NullLocator
from matplotlib.transforms import Affine2D

from segtool.data.arrays import UInt8
from segtool.report.pictures import encode

DPI = 100
MARGIN = 24
HEADER = 76  # the height of a title and the line below it
FONT = "DejaVu Sans"  # ships with matplotlib, and has the papers' Greek
INK, MUTED, FAINT, ACCENT, CHOSEN = "#1d2329", "#5f6b76", "#c9d0d6", "#0072b2", "#d55e00"


class Sheet:
    """Places are in pixels from the top left corner."""

    def __init__(self, width: int, height: int, title: str, subtitle: str = "") -> None:
        self.width, self.height = width, height
        self.figure = Figure(((width + 0.5) / DPI, (height + 0.5) / DPI), DPI, facecolor="white")
        self.figure.set_layout_engine("none")
        self.pixels = Affine2D().scale(1, -1).translate(0, height)
        self._pictures: list[tuple[UInt8, int, int]] = []
        self.text(MARGIN, 18, title, size=14, weight="bold")
        self.text(MARGIN, 44, subtitle, color=MUTED)

    def text(self, left: float, top: float, words: str, **style: Any) -> None:
        """Write words as they are, never as mathematics."""
        style = {"size": 10, "color": INK, "va": "top", "family": FONT, **style}
        self.figure.text(left, top, printable(words), transform=self.pixels, parse_math=False, usetex=False, **style)

    def picture(self, left: int, top: int, picture: UInt8) -> None:
        """Show an RGB picture pixel for pixel, above everything else."""
        self._pictures.append((picture, left, top))

    def axes(self, left: float, top: float, width: float, height: float, x_label: str = "", y_label: str = "") -> Axes:
        """Add a plot with this inner rectangle."""
        place = (left / self.width, 1 - (top + height) / self.height, width / self.width, height / self.height)
        axes = self.figure.add_axes(place)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(FAINT)
        axes.tick_params(color=FAINT, labelcolor=MUTED, labelsize=9)
        axes.set_xlabel(x_label, color=INK)
        axes.set_ylabel(y_label, color=INK)
        return axes

    def png(self) -> bytes:
        """Draw the page."""
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        page = np.array(canvas.buffer_rgba())[..., :3]
        for picture, left, top in self._pictures:
            page[top : top + len(picture), left : left + picture.shape[1]] = picture
        return encode(page, ".png")


def printable(words: str) -> str:
    """Put � for each character that the font lacks."""
    font = get_font(findfont(FONT))
    return "".join(letter if letter == "\n" or font.get_char_index(ord(letter)) else "�" for letter in words)


def log_axis(axes: Axes, which: str) -> None:
    """Make axis x or y logarithmic, with plain numbers at 1, 2 and 5 times a power of ten, or fewer if they crowd."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    decades = np.ptp(np.log10(axis.get_view_interval()))
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:g}")
