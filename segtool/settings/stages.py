"""Settings of the stages around the solvers: regions as sites, refinement, and tiles."""

from segtool.frozen import frozen
from segtool.settings.declaration import setting


@frozen
class SceneSettings:
    """The mode objects, whose sites are regions bounded by edges."""

    stop_price: float = setting(
        0.1, "Neighbouring regions merge up to this price. Lower it for smaller regions.", low=0.001, high=10
    )
    least_regions: int = setting(
        3, "With k given, this many regions of 2% of the image, or k of them, are kept from merging.", low=1, high=20
    )
    texture_weight: float = setting(
        0.25, "The weight of a texture channel, where a colour channel has 1.", low=0.01, high=10
    )
    all_wavelengths: bool = setting(
        False, "Filter at each of features.wavelengths. Otherwise the middle one stands for all, which is quicker."
    )
    join_halos: bool = setting(True, "A faint, narrow region along a strong edge joins the region of its colour.")
    level_offset: float = setting(
        -2.0, "Added to hier.level_exponent, since the deep levels only cut regions into pieces.", low=-4, high=4
    )


@frozen
class RefineSettings:
    """The spatial prior, merging and borders. The paper presets switch them off."""

    prior: bool = setting(True, "Sharpen the solver's classes under a spatial prior.")
    merge: bool = setting(True, "Anneal to more classes than are wanted, then merge them.")
    borders: bool = setting(True, "Place borders to the pixel, not to the lattice of sites.")
    min_size: int = setting(0, "Regions of fewer pixels join their best neighbour.", low=0)


@frozen
class TilingSettings:
    """Sampling for the fit, and tiles for the labels."""

    size: int = setting(1536, "Side of a tile, in working pixels.", low=64, high=8192)
    sample_pixels: int = setting(
        4_000_000, "Most working pixels that a fit looks at. More are sampled in patches.", low=65_536, high=20_000_000
    )
