"""The files that a VRT names, found without GDAL, which would follow an address as soon as it opened the VRT."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from segtool.errors import InputError
from segtool.frozen import frozen

ADDRESS = re.compile(r"^\W*/vsi|^//|^\\\\|://", re.IGNORECASE)  # a URL, a GDAL virtual file system, a network share
VARIABLE = re.compile(r'(NETCDF|HDF5):"?(?P<file>.+?)"?:(?://)?[\w/. -]+', re.IGNORECASE)  # one array of such a file
SOURCE_FIELDS = {"sourcefilename", "sourcedataset"}
CRS_FIELDS = {"srs", "sourcesrs", "targetsrs", "projection"}
# Each of these makes GDAL open further files, or run code, that the fields above do not name.
UNSUPPORTED_FIELDS = {"geoloctransformer", "dempath", "processingsteps", "group", "pixelfunctioncode", "grids"}


@frozen
class VrtSource:
    """A local file that a VRT reads."""

    path: Path
    raw: bool  # it is read as bare numbers, and not opened as an image


def vrt_sources(path: Path) -> list[VrtSource]:
    """Return the files that a VRT names itself. Refuse one that names anything but files on this machine."""
    try:
        root = ElementTree.fromstring(path.read_bytes())
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{path} is damaged or cut short ({error})") from error
    return list(dict.fromkeys(_sources_below(path, root)))


def refuse_address(path: Path, address: str) -> InputError:
    """Return the error for a file that points to something that is not a local file."""
    shown = " ".join(address.split())[:200]
    return InputError(f"{path} names the address {shown}, and segtool reads only local files; download or unpack it")


def _sources_below(path: Path, root: ElementTree.Element) -> Iterator[VrtSource]:
    for parent in root.iter():
        raw = _attributes(parent).get("subclass", "").lower() == "vrtrawrasterband"
        # GDAL ignores the case of names, and takes an attribute for a child element.
        fields = [(_plain(child.tag), child.text or "", _attributes(child)) for child in parent]
        for field, text, attributes in fields + [(field, text, {}) for field, text in _attributes(parent).items()]:
            if field in UNSUPPORTED_FIELDS:
                raise InputError(f"{path} is a kind of VRT that is not read ({field}); convert it with gdal_translate")
            if field in CRS_FIELDS and re.match(r"\s*(\w+://|/vsi)", text):
                raise refuse_address(path, text)
            if field in SOURCE_FIELDS:
                relative = attributes.get("relativetovrt", "1" if raw else "0") != "0"
                file = _local_file(path, text.strip(), relative)
                if raw and _raw_end(root, parent) > file.stat().st_size:  # GDAL would fill in zeros
                    raise InputError(f"{file} is damaged or cut short: it holds fewer pixels than {path} says")
                yield VrtSource(file, raw)


def _raw_end(root: ElementTree.Element, band: ElementTree.Element) -> int:
    """Return the place in its file after the last sample of a band of bare numbers."""
    given = _attributes(root) | _attributes(band) | {_plain(child.tag): child.text or "" for child in band}
    rows, cols = int(given["rasterysize"]), int(given["rasterxsize"])
    sample = int(re.sub(r"\D", "", given.get("datatype", "")) or 8) // 8
    across = int(given.get("pixeloffset", sample))
    down = int(given.get("lineoffset", across * cols))
    return int(given.get("imageoffset", 0)) + max(0, (rows - 1) * down) + max(0, (cols - 1) * across) + sample


def _local_file(vrt: Path, name: str, relative: bool) -> Path:
    variable = VARIABLE.fullmatch(name)
    file = variable["file"] if variable else name
    if ADDRESS.search(file) or re.match(r"\w{2,}:|<", file):  # a prefix such as WMS: hands the rest to a driver
        raise refuse_address(vrt, name)
    found = Path(os.path.realpath(vrt) if vrt.is_symlink() else vrt).parent / file if relative else Path(file)
    if not os.path.isfile(found):  # noqa: PTH113
        raise InputError(f"{vrt} names {found}, which is missing")
    return found


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {_plain(name): value for name, value in element.attrib.items()}


def _plain(name: str) -> str:
    """Return a name in lower case and without its namespace."""
    return name.rpartition("}")[2].lower()
