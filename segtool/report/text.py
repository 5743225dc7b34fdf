"""File names and other text of the user's, as they are shown."""

import re

# Where a spreadsheet would see a formula begin. Some also start a cell at a semicolon, a tab or a line break.
FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@])")
# The folders of an absolute path in a sentence. A name may hold spaces, but not the end of a clause or of a file name.
FOLDERS = re.compile(r"(?<![^\s'\"`(])(?:[A-Za-z]:|\\)?[\\/](?:(?:(?![,;:] |\.\w+ )[^\\/]){1,255}(?<! )[\\/])+")


def readable(text: str) -> str:
    r"""Spell out, as \xe9, the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def csv_cell(text: str) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    return FORMULA.sub("'", readable(text))


def without_folders(text: str) -> str:
    """Cut each absolute path in a message down to its last part, for a page that may be passed on."""
    return readable(FOLDERS.sub("", text))
