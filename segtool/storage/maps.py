"""Which maps are TIFF, and writing them from strips of whole rows."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.data.raster import Georeference, RasterInfo
from segtool.storage.spool import STRIP_ROWS

# A PNG is made in memory. Above these sizes, viewers and Pillow begin to refuse it too.
LARGEST_PNG_PIXELS = 64_000_000
LARGEST_PNG_SIDE = 65_535
BIGTIFF_PIXELS = 2**29  # from here on, a file of four bytes a pixel might come near TIFF's limit of 4 GiB
GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
NODATA_TAG = 42113


def map_suffix(info: RasterInfo) -> str:
    """Return .tif for a georeferenced or very large image, and otherwise .png."""
    large = info.rows * info.cols > LARGEST_PNG_PIXELS or max(info.rows, info.cols) > LARGEST_PNG_SIDE
    return ".tif" if large or info.georeference is not None else ".png"


def write_tiff(file: IO[bytes], info: RasterInfo, strips: Iterable[Array], colours: UInt8 | None = None) -> None:
    """Write unsigned or RGB strips, each but the last a multiple of STRIP_ROWS high, as a tiled, compressed TIFF.

    With a georeference it is a GeoTIFF whose nodata is 0, and `colours` is its colour table.
    tifffile does the writing, as GDAL takes only UTF-8 paths and does not report a disk that fills as it closes a file.
    """
    import tifffile

    blocks = _blocks(strips)
    first = next(blocks)
    options: dict[str, Any] = {"photometric": "rgb" if first.ndim == 3 else "minisblack"}
    if info.georeference is not None:
        options["extratags"] = [*_geotiff_tags(info.georeference), (NODATA_TAG, "s", 0, "0", True)]
        if colours is not None:
            table = np.pad(colours.T.astype(np.uint16) * 257, ((0, 0), (0, 256 - len(colours))))
            options |= {"photometric": "palette", "colormap": table}
    tifffile.imwrite(
        file,
        chain([first], blocks),
        shape=(info.rows, info.cols, *first.shape[2:]),
        dtype=first.dtype,
        tile=(STRIP_ROWS, STRIP_ROWS),
        compression="deflate",
        compressionargs={"level": 3},
        bigtiff=info.rows * info.cols >= BIGTIFF_PIXELS,
        metadata=None,
        software="segtool",
        maxworkers=1,
        **options,
    )


def _blocks(strips: Iterable[Array]) -> Iterator[Array]:
    for strip in strips:
        for top in range(0, len(strip), STRIP_ROWS):
            for left in range(0, strip.shape[1], STRIP_ROWS):
                yield strip[top : top + STRIP_ROWS, left : left + STRIP_ROWS]


def _geotiff_tags(place: Georeference) -> list[tuple[Any, ...]]:
    """Have GDAL encode a CRS and transform, in a file of one pixel, and return its tags."""
    import rasterio
    import tifffile

    with rasterio.MemoryFile() as memory:
        memory.open("GTiff", 1, 1, 1, place.crs, rasterio.Affine(*place.transform), "uint8").close()
        with tifffile.TiffFile(io.BytesIO(memory.read())) as tiff:
            return [tag.astuple() for tag in tiff.pages.first.tags if tag.code in GEOTIFF_TAGS]
