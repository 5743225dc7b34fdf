"""A class as the Python functions describe it."""

from typing import TypedDict


class ClassRow(TypedDict):
    """One class of one image."""

    id: int
    name: str
    pixels: int
    share: float  # of the pixels that have data
    size: float  # its area, or its volume in a stack
    unit: str  # um2, um3, m2 or px
    regions: int
    colour: str  # #rrggbb
