"""Opening a file with GDAL so that it reads local files only.

GDAL opens whatever a file points to, with any of its drivers, and some of those fetch from the web. So a file is
opened only with drivers that stay on the machine, after everything that it points to has passed the same check.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote_to_bytes

import numpy as np
import rasterio
from rasterio.session import DummySession

from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.formats.quiet import quietly
from segtool.storage.formats.side_files import existing
from segtool.storage.formats.signatures import format_of, read_head
from segtool.storage.formats.vrt import ADDRESS, refuse_address, vrt_sources
from segtool.storage.limits import check_decoded

LOCAL_DRIVERS = (
    *("GTiff", "PNG", "JPEG", "GIF", "BMP", "WEBP", "PNM", "TGA", "SGI", "JP2OpenJPEG", "NITF", "HFA", "GPKG", "BSB"),
    *("ENVI", "EHdr", "ERS", "LAN", "RST", "SAGA", "RRASTER", "ISIS3", "PDS", "PDS4", "VICAR"),
    *("netCDF", "HDF5", "HDF5Image", "GRIB", "DTED", "SRTMHGT", "USGSDEM", "BT", "HF2", "RMF", "KRO"),
    *("AAIGrid", "GRASSASCIIGrid", "GSAG", "GSBG", "GS7BG", "GXF", "ZMap", "XYZ", "SIGDEM"),
)
OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",  # look for side files by name, and do not list the folder for each image
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "TRUE",  # a JPEG that is cut short
    "GDAL_ONE_BIG_READ": "NO",  # that way of reading raw files fills in zeros for what is missing
    "GDAL_NUM_THREADS": "1",
    "GDAL_VRT_ENABLE_PYTHON": "NO",
    # Should an address pass the checks below: no remote file has this name, and curl knows no such kind of proxy.
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "GDAL_HTTP_PROXY": "offline://none",
    "GDAL_HTTPS_PROXY": "offline://none",
}
SERVICE = re.compile(rb"<(GDAL_WM|WCS_GDAL|WM[ST]_|Capabilities|TileMap|GDALTileIndex|MRF_META|kml)|stac_version", re.I)
# The text headers of ERS, ISIS and PDS, and the word by which each hands the reading to another file and driver.
HANDOVERS = ((b"datasetheader", b"translated"), (b"isiscube", b"geotiff"), (b"pds_version_id", b"compressed_file"))
# Whatever blocks these report, they can only be decoded from the start.
DECODED_WHOLE = ("GIF", "WEBP", "GRIB", "XYZ", "AAIGrid", "GRASSASCIIGrid", "GSAG", "GXF", "ZMap")
BESIDE = ":::BASE:::"  # GDAL's word for the folder of the raster
HEADER_BYTES = 2**20
MAX_NESTING = 16


class UnknownFormatError(InputError):
    """No local driver recognises a file."""


@frozen
class Checked:
    """A raster that is safe to open."""

    files: list[Path]  # all that it reads itself
    in_strips: bool  # its blocks span its width
    decoded_whole: bool


@contextmanager
def gdal_dataset(path: Path) -> Iterator[Any]:
    """Open a file that has passed `checked_rasters`. The dataset serves one thread, and its cache goes with it."""
    with rasterio.Env(session=DummySession(), **OPTIONS), quietly(), _open(path) as dataset:
        yield dataset


def checked_rasters(path: Path) -> dict[Path, Checked]:
    """Return a raster and all those that it draws on. Refuse any that is not local, or cannot be read by windows."""
    found: dict[Path, Checked] = {}
    _check(path, found, 0)
    return found


def _check(path: Path, found: dict[Path, Checked], depth: int) -> None:
    if path in found:
        return
    if depth > MAX_NESTING:
        raise InputError(f"{path} names itself as a source, or its sources are nested over {MAX_NESTING} deep")
    if SERVICE.search(read_head(path)):
        raise InputError(f"{path} describes a web service or a catalogue, and segtool reads only local images")
    is_vrt = format_of(path) == "Vrt"
    sources = vrt_sources(path) if is_vrt else []
    for raster in existing(str(path), [".msk", ".ovr"]) + [source.path for source in sources if not source.raw]:
        _check(raster, found, depth + 1)
    _check_header(path)
    with gdal_dataset(path) as dataset:
        if overviews := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):  # GDAL opens it when it lists the files
            if ADDRESS.search(overviews) or not overviews.startswith(BESIDE):
                raise refuse_address(path, overviews)
            for raster in existing(str(path.parent / overviews.removeprefix(BESIDE)), [""]):
                _check(raster, found, depth + 1)
        _check_size(path, dataset)
        files = [path, *(source.path for source in sources)] if is_vrt else list(map(_local_path, dataset.files))
        in_strips = any(cols >= dataset.width for _, cols in dataset.block_shapes)
        found[path] = Checked(files, in_strips, dataset.driver in DECODED_WHOLE)


def _check_header(path: Path) -> None:
    with path.open("rb") as file:
        header = file.read(HEADER_BYTES).partition(b"\0")[0].lower()
        if any(start in header and word in header for start, word in HANDOVERS):
            raise InputError(f"{path} is a header that points to an image in another format; give that image instead")
        if header.startswith((b"cdf\x01", b"cdf\x02")):
            from scipy.io import netcdf_file

            file.seek(0)
            netcdf_file(file, mmap=True).close()  # it raises for a file that was cut short, where GDAL reads zeros


def _check_size(path: Path, dataset: Any) -> None:
    if not dataset.count:
        return
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{path} holds complex numbers; an image holds real ones, such as their magnitude")
    pixel_bytes = sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
    rows, cols = dataset.shape if dataset.driver in DECODED_WHOLE else dataset.block_shapes[0]
    check_decoded(str(path), rows, cols, pixel_bytes)
    # GDAL would fill in zeros for what an ENVI file has lost.
    header = dataset.tags(ns="ENVI")
    if dataset.driver == "ENVI" and header.get("file_compression", "0") == "0":
        end = int(header.get("header_offset", 0)) + dataset.height * dataset.width * pixel_bytes
        if end > path.stat().st_size:
            raise InputError(f"{path} is damaged or cut short: its pixels would end at byte {end}, past its end")


def _open(path: Path) -> Any:
    name = str(path.absolute())  # GDAL takes some relative names for addresses
    drivers = ["VRT"] if format_of(path) == "Vrt" else list(LOCAL_DRIVERS)
    if re.search("[\udc80-\udcff]", name):  # not UTF-8, so GDAL gets an alias and Python opens the files
        for driver in drivers:
            with suppress(rasterio.RasterioIOError):
                return rasterio.open(quote(os.fsencode(name)), driver=driver, opener=_open_alias)
    else:
        try:
            return rasterio.DatasetReader(name, driver=drivers)  # rasterio.open takes only one driver
        except rasterio.RasterioIOError as error:
            if "not recognized as" not in str(error):
                raise
    raise UnknownFormatError(f"{path} is not an image in a format that segtool reads; convert it to TIFF or PNG")


def _open_alias(alias: str, mode: str = "rb") -> IO[bytes]:
    return Path(os.fsdecode(unquote_to_bytes(alias))).open("rb")


def _local_path(name: str) -> Path:
    """Return the file that GDAL knows by a name or an alias."""
    aliased = re.fullmatch(r"/vsiriopener_\w+/(.*)", name)
    return Path(os.fsdecode(unquote_to_bytes(aliased[1])) if aliased else name)
