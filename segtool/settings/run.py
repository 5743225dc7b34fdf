"""Settings for what is read and what is written."""

from typing import Literal

from segtool.errors import SettingsError
from segtool.frozen import frozen
from segtool.settings.checking import FieldError
from segtool.settings.declaration import setting
from segtool.settings.units import parse_pixel_size

Extra = Literal["colour", "regions", "confidence", "geojson", "plots", "objects", "figure"]
Levels = Literal["none", "stable", "all"]  # each includes the one before


@frozen
class InputSettings:
    """How an image is read."""

    bands: tuple[int, ...] = setting((), "Which bands to use, counted from 1. Empty means all.", low=1)
    page: int | None = setting(None, "One plane of a stack or animation, counted from 1.", low=1)
    white_level: float | Literal["auto"] = setting("auto", "The sample value that stands for white.", low=1e-30)
    scale: float | Literal["auto"] = setting("auto", "Working resolution, as a share of the input's.", low=0.01, high=4)
    nodata: float | None = setting(None, "This sample value means no data.")
    crop: tuple[int, ...] = setting(
        (), "Only this rectangle: left, top, width, height. Labels are 0 outside it.", low=0
    )
    even_light: bool = setting(True, "Even out smooth, uneven light where that helps.")
    match_exposure: bool = setting(True, "Under one model, allow for each image's gain and offset.")
    pixel_size: str | None = setting(None, "Such as 0.25um, or Z,Y,X for a stack. It overrules the file's own.")

    def __post_init__(self) -> None:
        if self.crop and (len(self.crop) != 4 or 0 in self.crop[2:]):
            raise FieldError(("input", "crop"), "expected X,Y,W,H, with a width and a height above 0")
        try:
            if self.pixel_size is not None:
                parse_pixel_size(self.pixel_size)
        except SettingsError as error:
            raise FieldError(("input", "pixel_size"), str(error)) from None


@frozen
class OutputSettings:
    """What is written besides labels, overlays and records."""

    save: tuple[Extra, ...] = setting((), "Further outputs.")
    levels: Levels = setting("none", "Which levels of the tree segment-hier writes.")
    names: tuple[str, ...] = setting((), "Names of classes, such as 1=ferrite,2=pearlite. A model keeps them.")

    def __post_init__(self) -> None:
        if len(self.names_by_id) < len(self.names):
            raise FieldError(("output", "names"), "gives one class two names")

    @property
    def names_by_id(self) -> dict[int, str]:
        """The same names, by class."""
        found = {}
        for entry in self.names:
            label, _, name = (part.strip() for part in entry.partition("="))
            if not (name and label.isdecimal() and len(label) <= 3 and 1 <= int(label) <= 255):
                raise FieldError(("output", "names"), f"expected an id and a name such as 1=ferrite, not {entry!r}")
            found[int(label)] = name
        return found
