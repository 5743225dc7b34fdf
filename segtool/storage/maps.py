"""Which maps are TIFF, and writing them from strips of whole rows."""

import io
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.data.raster import Georeference, RasterInfo
from segtool.labelmaps.run_lengths import in_blocks

# A PNG is made in memory. Above these sizes, viewers and Pillow begin to refuse it too.
LARGEST_PNG_PIXELS = 64_000_000
LARGEST_PNG_SIDE = 65_535
BIGTIFF_BYTES = 4_000_000_000  # of pixels; from here on, a file might reach TIFF's limit of 4 GiB
TILE_SIDE = 256
GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
NODATA_TAG = 42113


def map_suffix(info: RasterInfo) -> str:
    """Return .tif for a stack, a georeferenced image or a very large one, and otherwise .png."""
    large = info.rows * info.cols > LARGEST_PNG_PIXELS or max(info.rows, info.cols) > LARGEST_PNG_SIDE
    return ".tif" if large or info.georeference or info.stack else ".png"


def write_tiff(file: IO[bytes], info: RasterInfo, strips: Iterable[Array], colours: UInt8 | None = None) -> None:
    """Write the unsigned or RGB strips of one plane after another as a compressed TIFF.

    A stack is written as ImageJ writes it, and anything else in tiles. With a georeference it is a GeoTIFF whose nodata
    is 0. A stack or a GeoTIFF has the (256, 3) `colours` as its colour table.
    tifffile does the writing, as GDAL takes only UTF-8 paths and does not report a disk that fills as it closes a file.
    """
    import tifffile

    blocks = in_blocks(strips, info.rows) if info.stack else _tiles(strips)
    first = next(blocks)
    shape = (*(info.stack.shape if info.stack else ()), info.rows, info.cols, *first.shape[2:])
    options: dict[str, Any] = {"photometric": "rgb" if first.ndim == 3 else "minisblack"}
    if colours is not None and (info.georeference or info.stack):
        options |= {"photometric": "palette", "colormap": colours.T.astype(np.uint16) * 257}
    if info.georeference:
        options["extratags"] = [*_geotiff_tags(info.georeference), (NODATA_TAG, "s", 0, "0", True)]
    size = info.pixel_size
    if info.stack:
        fields = {"unit": size and "um", "spacing": size and size.z, "finterval": info.stack.seconds_per_frame}
        known: dict[str, Any] = {key: value for key, value in fields.items() if value}
        axes = info.stack.axes + "YXS"[: first.ndim]
        options["description"] = tifffile.imagej_description(shape, axes, rgb=first.ndim == 3, **known)
    else:
        options["tile"] = (TILE_SIDE, TILE_SIDE)
    if size:
        unit, micrometres = ("none", 1) if info.stack else ("centimeter", 10_000)  # ImageJ has its unit in words
        options |= {"resolution": (micrometres / size.x, micrometres / size.y), "resolutionunit": unit}
    tifffile.imwrite(
        file,
        chain([first], blocks),
        shape=shape,
        dtype=first.dtype,
        compression="deflate",
        compressionargs={"level": 1},
        bigtiff=math.prod(shape) * first.itemsize >= BIGTIFF_BYTES,
        metadata=None,
        software="segtool",
        maxworkers=1,
        **options,
    )


def _tiles(strips: Iterable[Array]) -> Iterator[Array]:
    for block in in_blocks(strips, TILE_SIDE):
        for left in range(0, block.shape[1], TILE_SIDE):
            yield block[:, left : left + TILE_SIDE]


def _geotiff_tags(place: Georeference) -> list[tuple[Any, ...]]:
    """Have GDAL encode a CRS and transform, in a file of one pixel, and return its tags."""
    import rasterio
    import tifffile

    with rasterio.MemoryFile() as memory:
        memory.open("GTiff", 1, 1, 1, place.crs, rasterio.Affine(*place.transform), "uint8").close()
        with tifffile.TiffFile(io.BytesIO(memory.read())) as tiff:
            return [tag.astuple() for tag in tiff.pages.first.tags if tag.code in GEOTIFF_TAGS]
