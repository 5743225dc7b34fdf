"""What a TIFF's samples mean: its photometric interpretation and its alpha."""

from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from segtool.data.arrays import Array
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.storage.source import Samples

JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
COLOUR_SAMPLES = {
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
LUMA = (0.299, 0.587, 0.114)
D50_WHITE = np.array([0.9642, 1, 0.8252], np.float32)
D50_XYZ_TO_RGB = np.array(  # linear sRGB, by Bradford adaptation
    [[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]], np.float32
)


@frozen
class Colours:
    """How a page's samples become grey or RGB, then any further bands, and a validity mask."""

    model: PHOTOMETRIC
    samples: int
    full: float  # the largest value that a sample can have
    alpha: int | None  # which sample
    premultiplied: bool
    palette: Array | None  # (entries, 3)
    luma: tuple[float, ...] = LUMA  # the weights of red, green and blue in YCbCr's Y
    references: tuple[float, ...] = ()  # the stored values of YCbCr's black and white, for each of the three

    @classmethod
    def of(cls, name: str, tags: Any, indices: bool) -> "Colours":
        """Read a page's tags. With `indices`, neither a palette nor min-is-white is applied."""
        model, samples = tags.photometric, tags.samplesperpixel
        if model == PHOTOMETRIC.YCBCR and tags.compression in JPEG and tags.planarconfig == PLANARCONFIG.CONTIG:
            model = PHOTOMETRIC.RGB  # the JPEG decoder converts it
        if tags.compression == COMPRESSION.APERIO_JP2000_YCBC:  # whatever its tag says
            model = PHOTOMETRIC.YCBCR
        if samples < COLOUR_SAMPLES.get(model, 1) or (indices and model == PHOTOMETRIC.MINISWHITE):
            model = PHOTOMETRIC.MINISBLACK
        if not isinstance(tags.bitspersample, int):
            raise InputError(f"{name} has bands of different depths, which is not supported")
        kinds = dict(enumerate(tags.extrasamples, samples - len(tags.extrasamples)))
        alpha = next((sample for sample, kind in kinds.items() if kind != EXTRASAMPLE.UNSPECIFIED and sample), None)
        palette = None
        if model == PHOTOMETRIC.PALETTE and not indices and not tags.is_imagej:  # ImageJ's only tints the display
            palette = (tags.colormap.T >> (8 if tags.colormap.max() > 255 else 0)).astype(np.uint8)
        premultiplied = alpha is not None and kinds[alpha] == EXTRASAMPLE.ASSOCALPHA
        luma, references = _ratios(tags, "YCbCrCoefficients") or LUMA, _ratios(tags, "ReferenceBlackWhite")
        full = largest_sample(tags.dtype, tags.bitspersample)
        return cls(model, samples, full, alpha, premultiplied, palette, luma, references)

    @property
    def is_rgb(self) -> bool:
        """Whether the first three bands come out as red, green and blue."""
        return self.palette is not None or self.model in COLOUR_SAMPLES

    @property
    def bands(self) -> int:
        """How many bands come out."""
        if self.palette is not None:
            return 3
        return self.samples - (self.alpha is not None) - (self.model == PHOTOMETRIC.SEPARATED)

    @property
    def white(self) -> float | None:
        """The white level, where an unusual depth such as 4 or 12 bits states it."""
        return self.full if self.palette is None and 1 < self.full < 2**15 - 1 and self.full != 127 else None

    def interpret(self, stored: Array) -> Samples:
        """Convert (rows, cols, samples) as they are stored."""
        values, valid = stored, None
        if self.alpha is not None:
            values, opacity = np.delete(stored, self.alpha, axis=2), stored[..., self.alpha, None]
            valid = opacity[..., 0] != 0
            if self.premultiplied:
                values = self._like(stored, values * (self.full / np.where(opacity, opacity, 1).astype(np.float32)))
        if self.palette is not None:
            return Samples(self.palette.take(values[..., 0], axis=0, mode="clip"), valid)
        if self.model == PHOTOMETRIC.MINISWHITE:
            return Samples(~values if values.dtype == bool else self.full - values, valid)
        if self.model in COLOUR_SAMPLES and self.model != PHOTOMETRIC.RGB:
            colour, others = np.split(values, [COLOUR_SAMPLES[self.model]], axis=2)
            values = np.concatenate([self._like(stored, self._rgb(colour) * self.full), others], axis=2)
        return Samples(values, valid)

    def _rgb(self, colour: Array) -> Array:
        """Convert CMYK, YCbCr or Lab to RGB in 0..1."""
        unit = colour.astype(np.float32) / self.full
        if self.model == PHOTOMETRIC.SEPARATED:
            return (1 - unit[..., :3]) * (1 - unit[..., 3:])
        if self.model == PHOTOMETRIC.YCBCR:
            return self._ycbcr_to_rgb(colour)
        chroma = colour[..., 1:].astype(np.float32) * (256 / (self.full + 1))  # CIELab's is signed, ICCLab's offset
        chroma = ((chroma + 128) % 256 if self.model == PHOTOMETRIC.CIELAB else chroma) - 128
        return _lab_to_rgb(100 * unit[..., 0], chroma[..., 0], chroma[..., 1])

    def _ycbcr_to_rgb(self, colour: Array) -> Array:
        """TIFF 6.0, sections 20 and 21. Integers are rounded toward zero on the way, as libtiff and GDAL round them."""
        middle = (self.full + 1) / 2
        references = np.array(self.references or (0, self.full, middle, self.full, middle, self.full), np.float32)
        ranges = np.array([self.full, middle - 1, middle - 1], np.float32)
        scaled = (colour - references[::2]) * ranges / (references[1::2] - references[::2])
        y, cb, cr = np.moveaxis(np.trunc(scaled) if colour.dtype.kind == "u" else scaled, 2, 0) / self.full
        red, blue = y + cr * (2 - 2 * self.luma[0]), y + cb * (2 - 2 * self.luma[2])
        return np.dstack([red, (y - self.luma[0] * red - self.luma[2] * blue) / self.luma[1], blue])

    def _like(self, stored: Array, values: Array) -> Array:
        return (values if stored.dtype.kind == "f" else np.rint(values).clip(0, self.full)).astype(stored.dtype)


def largest_sample(dtype: np.dtype[Any], bits: int) -> float:
    """Return the value of white, or of full opacity, at a depth."""
    return 1 if dtype.kind == "f" else 2 ** (bits - (dtype.kind == "i")) - 1


def _ratios(tags: Any, name: str) -> tuple[float, ...]:
    numbers = tags.tags.valueof(name, ())
    return tuple(above / (below or 1) for above, below in zip(numbers[::2], numbers[1::2], strict=False))


def _lab_to_rgb(lightness: Array, a: Array, b: Array) -> Array:
    """CIE's formulas, for the D50 white that image editors use; OpenCV knows only D65."""
    y = (lightness + 16) / 116
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29)) * D50_WHITE
    linear = (xyz @ D50_XYZ_TO_RGB.T).clip(0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
