"""The files beside an image in which GDAL looks for its place, nodata value and mask. None is parsed here."""

import os
from collections.abc import Iterable
from pathlib import Path


def side_files(path: Path, kind: str) -> list[Path]:
    """Return those that exist beside a picture or a TIFF. The folder is not listed: it may hold a million files."""
    if kind in ("Npy", "Heif", "Avif", "Vrt"):
        return []
    extension = path.suffix[1:].lower()
    replacing = [f".{extension[:1]}{extension[-1:]}w", f".{extension}w", ".wld", ".aux"]  # as .pgw and .pngw for .png
    replacing += {"Jpeg": [".jpw", ".tab"], "Tiff": [".tab"]}.get(kind, [])
    replacing += [".xml"] if extension in ("tif", "tiff") else []  # ArcGIS's; beside other files it holds annotations
    added = existing(str(path), (".aux.xml", ".aux", ".msk"))
    return added + existing(str(path.with_suffix("")), dict.fromkeys(replacing))


def existing(start: str, endings: Iterable[str]) -> list[Path]:
    """Return the files with these endings, in lower or else in upper case."""
    found = (next(filter(os.path.isfile, (start + ending, start + ending.upper())), None) for ending in endings)
    return [Path(name) for name in found if name]
