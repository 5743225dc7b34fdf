"""Simple charts, drawn with OpenCV and Pillow. matplotlib's axes cost more time than segmenting the image does."""

import math
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageFont

from segtool.data.arrays import Float64, UInt8
from segtool.frozen import frozen

MARGIN = 24
HEADER = 76  # the height of a title and the line below it
INK, MUTED, FAINT, ACCENT, CHOSEN = "#1d2329", "#5f6b76", "#c9d0d6", "#0072b2", "#d55e00"
SUBPIXEL_BITS = 4
MOST_TICKS = 10


class Chart:
    """A white page. Places are in pixels from its top left corner."""

    def __init__(self, width: int, height: int, title: str = "", subtitle: str = "") -> None:
        self.page = np.full((height, width, 3), 255, np.uint8)
        self._texts: list[tuple[tuple[float, float], str, str, ImageFont.FreeTypeFont, str]] = []
        self.text(MARGIN, 16, title, size=19, bold=True)
        self.text(MARGIN, 43, subtitle, MUTED)

    def text(
        self, x: float, y: float, words: str, colour: str = INK, anchor: str = "la", size: int = 13, bold: bool = False
    ) -> None:
        """Write one line, above everything else. `anchor` is Pillow's."""
        shown = "".join(letter if letter.isprintable() else "�" for letter in words)
        self._texts.append(((round(x), round(y)), shown, colour, _font(size, bold), anchor))

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str, width: float = 1) -> None:
        """Join some points. One point alone is a dot."""
        points = np.rint(np.column_stack(np.broadcast_arrays(xs, ys)) * 2**SUBPIXEL_BITS).astype(np.int32)
        path = np.vstack([points[0], points])
        cv2.polylines(self.page, [path], False, ImageColor.getrgb(colour), round(width), cv2.LINE_AA, SUBPIXEL_BITS)

    def picture(self, left: int, top: int, picture: UInt8) -> None:
        """Show an RGB picture pixel for pixel."""
        self.page[top : top + len(picture), left : left + picture.shape[1]] = picture

    def frame(self, x: "Axis", y: "Axis") -> None:
        """Draw both axes of a plot, with their ticks and names."""
        self.line([x.start, x.start, x.end], [y.end, y.start, y.start], FAINT)
        for tick in x.ticks():
            self.line(x.place(tick), [y.start, y.start + 4], FAINT)
            self.text(float(x.place(tick)), y.start + 7, f"{tick:g}", MUTED, "ma", 12)
        for tick in y.ticks():
            self.line([x.start - 4, x.start], y.place(tick), FAINT)
            self.text(x.start - 8, float(y.place(tick)), f"{tick:g}", MUTED, "rm", 12)
        self.text((x.start + x.end) / 2, y.start + 27, x.name, anchor="ma")
        self.text(x.start, y.end - 8, y.name, anchor="ld")

    def pixels(self) -> UInt8:
        """Return the finished page as RGB."""
        image = Image.fromarray(self.page)
        pen = ImageDraw.Draw(image)
        for text in self._texts:
            pen.text(*text)
        return np.asarray(image)


@frozen
class Axis:
    """Values from `low` to `high`, laid on the pixels from `start` to `end`."""

    name: str
    low: float
    high: float
    start: int
    end: int
    log: bool = False
    least_step: float = 0  # between ticks

    def place(self, values: ArrayLike) -> Float64:
        """Return the pixels of some values. Those out of range lie at the ends."""
        warp = np.log if self.log else np.asarray
        within = np.clip(values, self.low, self.high)
        return np.interp(warp(within), warp([self.low, self.high]), [self.start, self.end])

    def ticks(self) -> list[float]:
        """Return round values: 1, 2 or 5 times a power of ten, or the multiples of one such."""
        if self.log:
            powers = np.arange(math.floor(math.log10(self.low)), math.log10(self.high) + 1)
            values = np.outer(10**powers, (1, 2, 5) if len(powers) <= 4 else 1).ravel()
        else:
            rough = max((self.high - self.low) / MOST_TICKS, self.least_step)
            steps = 10.0 ** math.floor(math.log10(rough)) * np.array([1, 2, 5, 10])
            step = steps[steps >= rough][0]
            values = step * np.arange(math.floor(self.low / step), self.high / step + 1)
        return [value for value in values.tolist() if self.low <= value <= self.high]


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu Sans ships with matplotlib, and has the papers' Greek."""
    package = find_spec("matplotlib")
    assert package and package.origin
    file = Path(package.origin).parent / "mpl-data/fonts/ttf" / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)
