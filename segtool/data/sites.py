"""What the solvers cluster."""

from segtool.data.arrays import Bool, Float32
from segtool.frozen import frozen


@frozen
class Binning:
    """How each channel's values are cut into bins."""

    edges: Float32  # (channels, bins - 1), not falling; a value above edge j lies in a bin above j
    circular: Bool  # (channels,); hue, which lies in 0..1 and wraps. Other channels' outer bins reach ±∞

    @property
    def bins(self) -> int:
        """Bins per channel."""
        return self.edges.shape[1] + 1


@frozen
class SiteHistograms:
    """The marginal histograms of some sites: windows on a lattice, or regions."""

    frequencies: Float32  # (sites, channels, bins), r_ij / r_i: each channel's bins sum to 1
    weights: Float32  # (sites,), positive with mean 1: the area for which each site stands
    channel_weights: Float32  # (channels,), by which each channel's share of a cost is multiplied
    observations: float  # r_i, the pixels in a typical site
    binning: Binning

    def __len__(self) -> int:
        return len(self.frequencies)

    @property
    def flat(self) -> Float32:
        """The frequencies as (sites, channels * bins)."""
        return self.frequencies.reshape(len(self), -1)
