"""Where a TIFF lies on the ground, as GDAL reads it from its tags or its world file."""

import warnings
from pathlib import Path
from typing import IO, Any

from segtool.data.raster import Georeference

ALIAS = "image.tif"  # GDAL takes some names for addresses or archives, and cannot take those that are not UTF-8


def read_georeference(path: Path, tagged: bool) -> tuple[Georeference | None, tuple[str, ...]]:
    """Return a file's georeference, if it has one, and any notes. `tagged` says that it has GeoTIFF tags."""
    files = {ALIAS: path, "image.tfw": path.with_suffix(".tfw"), f"{ALIAS}.aux.xml": Path(f"{path}.aux.xml")}
    if not tagged and not files["image.tfw"].is_file():
        return None, ()
    import rasterio

    def opener(alias: str, mode: str = "rb") -> IO[Any]:
        if alias not in files:
            raise FileNotFoundError(alias)
        return files[alias].open("rb")

    warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)
    with (
        rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN=True),
        rasterio.open(ALIAS, driver="GTiff", opener=opener) as dataset,
    ):
        if dataset.transform.is_identity and not dataset.crs:
            return None, ("The file's ground control points are not carried over.",) if dataset.gcps[0] else ()
        return Georeference(dataset.crs.to_wkt() if dataset.crs else None, dataset.transform[:6]), ()
