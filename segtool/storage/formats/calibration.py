"""What a microscope wrote into a TIFF: the size of a pixel, the time between frames, and the height of a data bar."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from segtool.data.raster import PixelSize
from segtool.frozen import frozen
from segtool.settings.units import micrometres

SECONDS = {"s": 1, "sec": 1, "ms": 1e-3, "msec": 1e-3, "µs": 1e-6, "us": 1e-6, "min": 60, "h": 3600, "hr": 3600}
NO_UNITS = ("", "pixel", "pixels", "px", "reference frame")
PRINTER_DPI = (72, 96, 150, 300, 600)  # ImageJ takes these for a calibration in inches, and saves them as one
TESCAN_TAG = 50431
ZEISS_REFERENCE_COLUMNS = 1024  # the header's unnamed pixel size is that of an image of this width

Length = tuple[Any, str]  # a number, if there is one, and its unit


@frozen
class Calibration:
    """What a file's header says of its scales."""

    pixel_size: PixelSize | None = None
    seconds_per_frame: float | None = None
    bar_rows: int = 0  # at the bottom; they hold text, and no image
    notes: tuple[str, ...] = ()


def read_calibration(tiff: Any, series: Any) -> Calibration:
    """Return the calibration of one image of an open file. TIFF's own resolution is a printer's, and is not used."""
    tags = series.keyframe
    try:
        if series.kind == "ome":
            return _ome(tiff.ome_metadata, tiff.series.index(series))
        if tags.shape != tiff.pages.first.shape:  # a preview
            return Calibration()
        for reader in (_imagej, _aperio, _fei, _zeiss, _tescan, _olympus):
            if found := reader(tiff, tiff.pages.first):
                return found
    except (ArithmeticError, LookupError, TypeError, ValueError, ElementTree.ParseError):
        return Calibration(notes=("The file's calibration could not be read; give it with --pixel-size.",))
    return Calibration()


def _ome(xml: str, image: int) -> Calibration:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[image].attrib
    x, y, z = ((pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "XYZ")
    seconds = _seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    return replace(_sizes(x, y, z), seconds_per_frame=seconds)


def _imagej(tiff: Any, page: Any) -> Calibration | None:
    if not (header := tiff.imagej_metadata):
        return None
    unit = str(header.get("unit", ""))
    across, down = page.resolution  # in pixels per unit
    seconds = _seconds(header.get("finterval"), header.get("tunit", "s"))
    if unit in ("inch", "inches") and round(across) in PRINTER_DPI:
        return Calibration(seconds_per_frame=seconds)
    spacing = header.get("spacing", 1 if header.get("slices", 1) > 1 else None)  # ImageJ leaves out a spacing of 1
    found = _sizes((1 / across, unit), (1 / down, header.get("yunit", unit)), (spacing, header.get("zunit", unit)))
    if found.pixel_size and spacing and "spacing" not in header:
        note = f"The file gives no spacing of its planes, for which ImageJ assumes {found.pixel_size.z:g} µm."
        found = replace(found, notes=(note,))
    return replace(found, seconds_per_frame=seconds)


def _aperio(_: Any, page: Any) -> Calibration | None:
    size = page.description.startswith("Aperio") and re.search(r"\|MPP = ([\d.,]+)", page.description)
    return _sizes((size[1].replace(",", "."), "um")) if size else None


def _fei(tiff: Any, page: Any) -> Calibration | None:
    if not (header := tiff.fei_metadata):
        return None
    scan, image = header.get("Scan", {}), header.get("Image", {})
    if image.get("ResolutionX", page.imagewidth) != page.imagewidth:
        return Calibration(notes=("The image was resized or cropped, so the microscope's header was not used.",))
    # The bar's own height is also written when the image was saved without it.
    scanned = image.get("ResolutionY", page.imagelength - header.get("PrivateFei", {}).get("DatabarHeight", 0))
    found = _sizes((scan.get("PixelWidth"), "m"), (scan.get("PixelHeight"), "m"))
    return _with_bar(found, page.imagelength - int(scanned), page)


def _zeiss(tiff: Any, page: Any) -> Calibration | None:
    if not (header := tiff.sem_metadata):
        return None
    if "ap_image_pixel_size" in header:
        _, size, unit = header["ap_image_pixel_size"]
        return _sizes((size, unit))
    return _sizes((header[""][3] * ZEISS_REFERENCE_COLUMNS / page.imagewidth, "m"))


def _tescan(_: Any, page: Any) -> Calibration | None:
    if not isinstance(block := page.tags.valueof(TESCAN_TAG), bytes):
        return None
    header = dict(re.findall(r"(PixelSize[XY]|ImageStripSize)=([-+.\deE]+)", block.decode("latin-1")))
    found = _sizes((header.get("PixelSizeX"), "m"), (header.get("PixelSizeY"), "m"))
    return _with_bar(found, int(header.get("ImageStripSize", 0)), page)


def _olympus(tiff: Any, _: Any) -> Calibration | None:
    header = tiff.sis_metadata or {}
    if header.get("pixelsizex", 1) == 1:  # a metre, where the instrument was not calibrated
        return None
    return _sizes((header["pixelsizex"], "m"), (header.get("pixelsizey"), "m"))


def _with_bar(found: Calibration, rows: int, page: Any) -> Calibration:
    if not 0 < rows < page.imagelength:
        return found
    note = f"The microscope's data bar, the last {rows} rows, was left out."
    return replace(found, bar_rows=rows, notes=(*found.notes, note))


def _sizes(*lengths: Length) -> Calibration:
    """Convert the lengths along x, y and z, as far as they are given. Without y, pixels are square."""
    sizes: list[float | None] = [None] * 3
    for axis, (number, written) in enumerate(lengths):
        unit = re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), str(written))  # ImageJ's escapes
        if number in (None, "") or unit.lower() in NO_UNITS or not 0 < float(number) < math.inf:
            continue
        if (length := micrometres(unit)) is None:
            return Calibration(notes=(f"The file's unit of length, '{unit}', is not known; give --pixel-size.",))
        sizes[axis] = float(number) * length
    x, y, z = sizes
    return Calibration(PixelSize(x, y or x, z) if x else None)


def _seconds(number: Any, unit: str) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        return float(number) * SECONDS[unit] or None
    return None
