"""Whether an image has the bands that a model, or the first image of a collection, has."""

from segtool.data.raster import RasterInfo
from segtool.errors import ModelError


def check_bands(info: RasterInfo, bands: int, is_rgb: bool, owner: str) -> None:
    """Refuse an image whose bands are not those of `owner`."""
    if (info.bands, info.is_rgb) != (bands, is_rgb):
        raise ModelError(
            f"{info.name} {_bands(info.bands, info.is_rgb)} but {owner} {_bands(bands, is_rgb)}; "
            "choose like bands with --bands, or fit a model for each kind"
        )


def _bands(count: int, is_rgb: bool) -> str:
    return "is RGB" if is_rgb else "has 1 band" if count == 1 else f"has {count} bands that are not RGB"
