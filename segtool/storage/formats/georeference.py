"""Where a TIFF lies on the ground, by its tags or its world file."""

import warnings
from pathlib import Path
from typing import IO

from segtool.data.raster import Georeference

ALIAS = "image.tif"  # GDAL takes some names for addresses or archives, and cannot take those that are not UTF-8


def read_georeference(path: Path, tagged: bool) -> tuple[Georeference | None, tuple[str, ...]]:
    """Return a file's georeference, if it has one, and any notes. `tagged` says that it has GeoTIFF tags."""
    world_file = path.with_suffix(".tfw")
    if not tagged and not world_file.is_file():
        return None, ()
    import rasterio

    def opener(alias: str, mode: str = "rb") -> IO[bytes]:
        if alias != ALIAS:
            raise FileNotFoundError(alias)
        return path.open("rb")

    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    with rasterio.open(ALIAS, driver="GTiff", opener=opener) as dataset:
        crs, transform, control_points = dataset.crs, dataset.transform, dataset.gcps[0]
    if transform.is_identity and world_file.is_file():
        a, d, b, e, c, f = map(float, world_file.read_text().split())
        transform = rasterio.Affine(a, b, c - (a + b) / 2, d, e, f - (d + e) / 2)  # from a pixel's centre to its corner
    if transform.is_identity and not crs:
        return None, ("The file's ground control points are not carried over.",) if control_points else ()
    return Georeference(crs.to_wkt() if crs else None, transform[:6]), ()
