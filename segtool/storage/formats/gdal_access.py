"""Opening a file with GDAL so that it reads local files only.

GDAL opens whatever a file points to, with any of its drivers, and some of those fetch from the web. So a file is
opened only with drivers that stay on the machine, after everything that it points to has passed the same check.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote_to_bytes

import rasterio
from rasterio._vsiopener import _opener_registration

from segtool.errors import InputError
from segtool.storage.formats.quiet import quietly
from segtool.storage.formats.side_files import existing
from segtool.storage.formats.signatures import format_of, read_head
from segtool.storage.formats.vrt import ADDRESS, refuse_address, vrt_sources

LOCAL_DRIVERS = (
    *("GTiff", "PNG", "JPEG", "GIF", "BMP", "WEBP", "PNM", "TGA", "SGI", "JP2OpenJPEG", "NITF", "HFA", "GPKG", "BSB"),
    *("ENVI", "EHdr", "ERS", "LAN", "RST", "SAGA", "RRASTER", "PCRaster", "ISIS3", "PDS", "PDS4", "VICAR", "FITS"),
    *("netCDF", "HDF5", "HDF5Image", "BAG", "GRIB", "DTED", "SRTMHGT", "USGSDEM", "BT", "HF2", "RMF", "KRO"),
    *("AAIGrid", "GRASSASCIIGrid", "GSAG", "GSBG", "GS7BG", "GXF", "ZMap", "XYZ", "SIGDEM", "MBTiles", "ILWIS"),
)
OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # look for side files by name, and do not list the folder for each image
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # a JPEG that is cut short
    "GDAL_ONE_BIG_READ": "NO",  # that way of reading raw files fills in zeros for what is missing
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    # Should an address pass the checks below: no remote file has this name, and curl knows no such kind of proxy.
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
}
SERVICE = re.compile(rb"<(GDAL_WM|WCS_GDAL|WM[ST]_|Capabilities|TileMap|GDALTileIndex|MRF_META|kml)|stac_version", re.I)
# The text headers of ERS, ISIS and PDS, and the word by which each hands the reading to another file and driver.
HANDOVERS = ((b"datasetheader", b"translated"), (b"isiscube", b"geotiff"), (b"pds_version_id", b"compressed_file"))
HEADER_BYTES = 2**20
MAX_NESTING = 16


class UnknownFormatError(InputError):
    """No local driver recognises a file."""


@contextmanager
def gdal_dataset(path: Path) -> Iterator[Any]:
    """Open a file that has passed `checked_rasters`. The dataset serves one thread, and its cache goes with it."""
    drivers = ["VRT"] if format_of(path) == "Vrt" else list(LOCAL_DRIVERS)
    with rasterio.Env(**OPTIONS), _gdal_name(path) as name:
        try:
            with quietly():
                dataset = rasterio.DatasetReader(name, driver=drivers)  # rasterio.open takes only one driver
        except rasterio.RasterioIOError as error:
            if "not recognized as" in str(error):
                raise UnknownFormatError(f"{path} is not an image in a format that segtool reads") from error
            raise
        with dataset:
            yield dataset


def checked_rasters(path: Path) -> dict[Path, list[Path]]:
    """Return a raster and all that it draws on, each with the files that it reads. Refuse any that is not local."""
    found: dict[Path, list[Path]] = {}
    _check(path, found, 0)
    return found


def _check(path: Path, found: dict[Path, list[Path]], depth: int) -> None:
    if path in found:
        return
    if depth > MAX_NESTING:
        raise InputError(f"{path} names itself as a source, or its sources are nested over {MAX_NESTING} deep")
    if SERVICE.search(read_head(path)):
        raise InputError(f"{path} describes a web service or a catalogue, and segtool reads only local images")
    for notes in existing(str(path), [".aux.xml"]):
        if named := re.search(rb"OVERVIEW_FILE[^>]*>([^<]*)", notes.read_bytes(), re.IGNORECASE):
            name = os.fsdecode(named[1]).strip()
            if ADDRESS.search(name) or not name.startswith(":::BASE:::"):
                raise refuse_address(notes, name)
            for overview in existing(str(path.parent / name.removeprefix(":::BASE:::")), [""]):
                _check(overview, found, depth + 1)
    for companion in existing(str(path), [".msk", ".ovr"]):
        _check(companion, found, depth + 1)
    if format_of(path) == "Vrt":
        sources = vrt_sources(path)
        for source in sources:
            if not source.raw:
                _check(source.path, found, depth + 1)
        found[path] = [path, *(source.path for source in sources)]
        return
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES).partition(b"\0")[0].lower()
    if any(start in header and word in header for start, word in HANDOVERS):
        raise InputError(f"{path} is a header that points to an image in another format; give that image instead")
    with gdal_dataset(path) as dataset:
        found[path] = [_local_path(name) for name in dataset.files]


@contextmanager
def _gdal_name(path: Path) -> Iterator[str]:
    """GDAL takes some relative names for addresses, and cannot take one that is not UTF-8: that gets an alias."""
    name = str(path.absolute())
    if not re.search("[\udc80-\udcff]", name):
        yield name
        return

    def opener(alias: str, mode: str = "rb") -> IO[bytes]:
        return Path(os.fsdecode(unquote_to_bytes(alias))).open("rb")

    with _opener_registration(quote(os.fsencode(name)), opener) as alias:
        yield alias


def _local_path(name: str) -> Path:
    """Undo `_gdal_name`."""
    aliased = re.fullmatch(r"/vsiriopener_\w+/(.*)", name)
    return Path(os.fsdecode(unquote_to_bytes(aliased[1])) if aliased else name)
