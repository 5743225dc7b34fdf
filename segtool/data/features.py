"""A tile's channels, and their histograms on a lattice."""

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.sites import Binning
from segtool.frozen import frozen


@frozen
class Channels:
    """The channels of a tile, the colour ones first."""

    colour: tuple[Float32, ...]  # (rows, cols) each: Lab / 100, HSV in 0..1, or the bands with white as 1
    binned: UInt8  # (channels, rows, cols): each pixel's bin, or `bins` where it is not valid
    bins: int
    valid: Bool | None  # (rows, cols); None where every pixel is valid

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.binned.shape[1], self.binned.shape[2]


@frozen
class Cells:
    """The histograms of a lattice of square cells that do not overlap."""

    frequencies: Float32  # (channels, bins, rows, cols): a channel's bins sum to 1, or to 0 in an empty cell
    cover: Float32  # (rows, cols): the share of each cell that holds valid pixels
    spacing: int  # pixels per cell

    @property
    def matrix(self) -> Float32:
        """The frequencies as (channels × bins, rows × cols)."""
        return self.frequencies.reshape(-1, self.cover.size)


@frozen
class Features:
    """What `segtool features` shows of an image."""

    names: tuple[str, ...]  # of the channels
    planes: Float32  # (rows, cols, channels), NaN where there is no data
    binning: Binning
    histograms: Float32  # (site rows, site cols, channels, bins): each site's window, summing to 1 per channel
    spacing: int  # pixels between sites
