"""Settings for channels and site histograms."""

from typing import Literal

from segtool.frozen import frozen
from segtool.settings.declaration import setting


@frozen
class FeatureSettings:
    """The channels that describe a pixel."""

    colour: Literal["lab", "hsv", "none"] = setting("lab", "Colour space for RGB images; none uses texture alone.")
    wavelengths: tuple[float, ...] = setting(
        (2.5, 5.0, 10.0), "Gabor wavelengths in pixels. Empty uses colour alone.", low=2, high=64
    )
    orientations: int = setting(4, "Gabor orientations per wavelength.", low=1, high=12)
    differences: bool = setting(
        True, "Add signed differences of neighbouring pixels to the Gabor channels of a lattice."
    )
    bins: int = setting(8, "Histogram bins per channel.", low=2, high=64)


@frozen
class SiteSettings:
    """The lattice of sites, and the windows in which their histograms are counted."""

    spacing: int = setting(8, "Distance between sites, in pixels.", low=2, high=32)
    window: int = setting(32, "Side of the window of a colour channel, in pixels.", low=2, high=256)
    texture_windows: tuple[int, ...] = setting(
        (), "Side of the window for each wavelength, in pixels. Empty uses `window`.", low=2, high=256
    )
