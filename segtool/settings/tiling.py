"""Settings for images that are too large to take at once."""

from dataclasses import dataclass

from segtool.settings.declaration import setting


@dataclass(frozen=True)
class TilingSettings:
    """Sampling for the fit, and tiles for the labels."""

    size: int = setting(1536, "Side of a tile, in working pixels.", low=64, high=8192)
    sample_pixels: int = setting(
        4_000_000, "Most working pixels that a fit looks at. More are sampled in patches.", low=65_536, high=20_000_000
    )
