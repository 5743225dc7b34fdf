"""Lengths as people and instruments write them."""

import math
import re

from segtool.errors import SettingsError

_SPELLINGS = {
    1e-6: "pm picometer picometre",
    1e-4: "å angstrom",
    1e-3: "nm nanometer nanometre",
    1.0: "um μm micron micrometer micrometre",
    1e3: "mm millimeter millimetre",
    1e4: "cm centimeter centimetre",
    25_400.0: "in inch inches",
    1e6: "m meter metre",
    1e9: "km kilometer kilometre",
}
MICROMETRES = {unit: length for length, units in _SPELLINGS.items() for unit in units.split()}
LENGTH = re.compile(r"\s*([\d.]+(?:e[-+]?\d+)?)\s*(.*?)\s*", re.IGNORECASE | re.DOTALL)
EXAMPLE = "expected a length such as 0.25um, or Z,Y,X such as 2,0.25,0.25um"


def micrometres(unit: str) -> float | None:
    """Return the length of a unit, or None if it is not known. Words may be in the plural."""
    word = unit.strip().casefold()  # which also makes one letter of the two that look like μ, and of the two like Å
    return MICROMETRES.get(word) or (MICROMETRES.get(word.removesuffix("s")) if len(word) > 4 else None)


def parse_pixel_size(text: str) -> tuple[float, float, float | None]:
    """Return x, y and z in micrometres, from one length, Y,X or Z,Y,X. A number without a unit has the next one's."""
    sizes: list[float] = []
    unit = ""
    for part in reversed(text.split(",")):
        try:
            number, own_unit = LENGTH.fullmatch(part).groups()  # type: ignore[union-attr]
            size, unit = float(number), own_unit or unit
        except (AttributeError, ValueError):
            raise SettingsError(f"{EXAMPLE}, not {text!r}") from None
        if not unit:
            raise SettingsError(f"{text} has no unit; {EXAMPLE}")
        if (length := micrometres(unit)) is None:
            raise SettingsError(f"the unit {unit!r} is not known; use pm, Å, nm, um, mm, cm, in, m or km")
        sizes.append(size * length)
    if len(sizes) > 3 or not all(0 < size < math.inf for size in sizes):
        raise SettingsError(f"{EXAMPLE}, not {text!r}")
    return sizes[0], sizes[1 if len(sizes) > 1 else 0], sizes[2] if len(sizes) > 2 else None
