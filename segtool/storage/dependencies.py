"""The other files on which the reading of an image depends."""

from pathlib import Path

from segtool.storage.formats.side_files import side_files
from segtool.storage.formats.signatures import format_of
from segtool.storage.suffixes import SHAPE_SUFFIXES


def depends_on(path: Path) -> list[Path]:
    """Return an image's side files, its header, or a VRT's sources with theirs, sorted and without the image itself.

    For a picture, a TIFF or an array this only looks for a few names, and loads neither NumPy nor GDAL.
    It never raises: a file that cannot be read has none, and the reason is given when it is opened.
    """
    if path.suffix.lower() in SHAPE_SUFFIXES:
        return []
    try:
        kind = format_of(path)
        if kind not in ("Vrt", "Other"):
            return sorted(side_files(path, kind))
        from segtool.storage.formats.gdal_access import checked_rasters

        files = {file.absolute() for raster in checked_rasters(path).values() for file in raster.files}
        return sorted(file for file in files - {path.absolute()} if file.is_file())
    except Exception:  # GDAL raises all sorts
        return []
