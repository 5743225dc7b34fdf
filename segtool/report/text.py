"""File names as they are shown."""


def readable(text: str) -> str:
    r"""Spell out, as \xe9, the bytes of a file name that are not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
