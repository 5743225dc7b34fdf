"""A figure: a title, rows of named pictures, and a caption."""

import textwrap
from collections.abc import Sequence

from segtool.data.arrays import UInt8
from segtool.report.pictures import fitted, resize_picture
from segtool.report.sheet import MARGIN, Sheet

WIDTH = 1400
TOP = 60
GAP, LABEL = 14, 24
LINE_HEIGHT, LINE_LETTERS = 20, 165  # of a caption

Panel = tuple[str, UInt8]


def captioned(title: str, caption: str, body_height: int) -> Sheet:
    """Return a sheet that has room, from TOP down, for the figure itself."""
    lines = textwrap.wrap(caption, LINE_LETTERS)
    sheet = Sheet(WIDTH, TOP + body_height + len(lines) * LINE_HEIGHT + MARGIN, title)
    for place, line in enumerate(lines):
        sheet.text(MARGIN, TOP + body_height + (place + 1) * LINE_HEIGHT, line, size=10.5, va="baseline")
    return sheet


def panels(title: str, rows: Sequence[Sequence[Panel]], caption: str) -> bytes:
    """Return a PNG of RGB pictures in rows."""
    pitch = (WIDTH - 2 * MARGIN + GAP) // max(map(len, rows))
    placed, top = [], TOP
    for row in rows:
        sized = [(name, resize_picture(picture, fitted(picture.shape, pitch - GAP))) for name, picture in row]
        placed += [(MARGIN + column * pitch, top, *panel) for column, panel in enumerate(sized)]
        top += LABEL + max(len(picture) for _, picture in sized) + GAP
    sheet = captioned(title, caption, top - TOP)
    for left, top, name, picture in placed:
        sheet.text(left, top + LABEL - 7, name, va="baseline")
        sheet.picture(left, top + LABEL, picture)
    return sheet.png()
