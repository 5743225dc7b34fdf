"""File names and other text of the user's, as they are shown."""

import re

# Where a spreadsheet would see a formula begin. Some also start a cell at a semicolon, a tab or a line break.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@])")


def readable(text: str) -> str:
    r"""Spell out, as \xe9, the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def csv_cell(text: str) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    return FORMULA.sub("'", readable(text))
