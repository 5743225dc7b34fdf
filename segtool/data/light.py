"""How samples become the values from 0 to 1 that every mode sees: a model's part, and an image's own."""

from dataclasses import field

from segtool.data.arrays import Float32, Float64
from segtool.data.raster import Window
from segtool.frozen import frozen


@frozen
class Levels:
    """The samples that stand for black and for white."""

    black: Float32  # (bands,)
    white: Float32  # (bands,)
    knee: float = 0.0  # for skewed data, the share of the range above which the scale is logarithmic; otherwise 0


@frozen
class BandMix:
    """A few weighted sums that stand for many bands."""

    weights: Float32  # (bands, sums)
    offsets: Float32  # (sums,)


@frozen
class Units:
    """What an image's samples are counted in, as far as one can tell."""

    dtype: str
    top: float  # about the highest common sample
    full_scale: float  # white at the bit depth that the samples seem to have


@frozen
class KnownLooks:
    """How small blocks of the fitted images look, once their exposures agree. `features/looks.py` has the columns."""

    ranges: Float32  # (bands,): samples are divided by these first
    looks: Float32  # (blocks, columns)
    metric: Float32  # (columns, columns): takes coordinates to a space in which blocks of one class are about 1 apart
    mean: float  # of an image's pixels, as a share of the ranges and on average over the images
    spread: float  # their standard deviation, likewise


@frozen
class Light:
    """What was learnt from the images of a fit, and holds for every image that the model labels."""

    units: Units
    levels: Levels
    mix: BandMix | None
    known: KnownLooks | None  # None if the images were too small to have blocks
    surround: Float32 | None  # (bands,): the samples of a blank surround, which is then class 1


@frozen
class Shading:
    """Uneven light: the logarithm of a gain, as a sum of products of Legendre polynomials over a frame."""

    coefficients: Float64  # (degree + 1, degree + 1): by degree down, then across
    frame: Window
    limits: tuple[float, float]  # about its least and greatest value where there was data; it is not trusted beyond
    origin: Float32 | None = None  # (bands,): the samples that stand for no light, where that cannot be 0


@frozen
class Exposure:
    """A change of all samples that makes an image look like those of a fit."""

    gain: float = 1.0
    offset: float = 0.0  # added after the gain, as a share of `KnownLooks.ranges`


@frozen
class Lighting:
    """What is particular to one image. No model file holds it."""

    shading: Shading | None = None
    surround: Float32 | None = None  # (bands,): the samples of its blank surround
    in_range: bool = False  # its samples are bytes, or the user has said what white is, so none needs clipping
    depth_gain: float = 1.0  # from its bit depth to the model's
    exposure: Exposure = field(default_factory=Exposure)
    unfamiliar: float = 0.0  # the share of its blocks that look like nothing in the fit
