"""What a TIFF's samples mean: its photometric interpretation and its alpha."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG

from segtool.data.arrays import Array
from segtool.errors import InputError
from segtool.storage.source import Samples

JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)
COLOUR_SAMPLES = {
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
D50_WHITE = np.array([0.9642, 1, 0.8252], np.float32)
D50_XYZ_TO_RGB = np.array(  # linear sRGB, by Bradford adaptation
    [[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]], np.float32
)


@dataclass(frozen=True)
class Colours:
    """How a page's samples become grey or RGB, then any further bands, and a validity mask."""

    model: PHOTOMETRIC
    samples: int
    full: float  # the largest value that a sample can have
    alpha: int | None  # which sample
    premultiplied: bool
    palette: Array | None  # (entries, 3)
    clear_index: float | None  # the palette entry that stands for no data

    @classmethod
    def of(cls, name: str, tags: Any, indices: bool) -> "Colours":
        """Read a page's tags. With `indices`, neither a palette nor min-is-white is applied."""
        model, samples = tags.photometric, tags.samplesperpixel
        if model == PHOTOMETRIC.YCBCR and tags.compression in JPEG and tags.planarconfig == PLANARCONFIG.CONTIG:
            model = PHOTOMETRIC.RGB  # the JPEG decoder converts it
        if samples < COLOUR_SAMPLES.get(model, 1) or (indices and model == PHOTOMETRIC.MINISWHITE):
            model = PHOTOMETRIC.MINISBLACK
        if not isinstance(tags.bitspersample, int):
            raise InputError(f"{name} has bands of different depths, which is not supported")
        kinds = dict(enumerate(tags.extrasamples, samples - len(tags.extrasamples)))
        alpha = next((sample for sample, kind in kinds.items() if kind != EXTRASAMPLE.UNSPECIFIED and sample), None)
        full = 1 if tags.dtype.kind == "f" else 2 ** (tags.bitspersample - (tags.dtype.kind == "i")) - 1
        palette = None
        if model == PHOTOMETRIC.PALETTE and not indices and not tags.is_imagej:  # ImageJ's only tints the display
            palette = (tags.colormap.T >> (8 if tags.colormap.max() > 255 else 0)).astype(np.uint8)
        premultiplied = alpha is not None and kinds[alpha] == EXTRASAMPLE.ASSOCALPHA
        return cls(
            model, samples, full, alpha, premultiplied, palette, tags.nodata if "GDAL_NODATA" in tags.tags else None
        )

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
            if self.clear_index is not None and valid is None:
                valid = values[..., 0] != self.clear_index
            return Samples(self.palette.take(values[..., 0], axis=0), valid)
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
            return cv2.cvtColor(unit[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        chroma = colour[..., 1:].astype(np.float32) * (256 / (self.full + 1))  # CIELab's is signed, ICCLab's offset
        chroma = ((chroma + 128) % 256 if self.model == PHOTOMETRIC.CIELAB else chroma) - 128
        return _lab_to_rgb(100 * unit[..., 0], chroma[..., 0], chroma[..., 1])

    def _like(self, stored: Array, values: Array) -> Array:
        return (values if stored.dtype.kind == "f" else np.rint(values).clip(0, self.full)).astype(stored.dtype)


def _lab_to_rgb(lightness: Array, a: Array, b: Array) -> Array:
    """CIE's formulas, for the D50 white that image editors use; OpenCV knows only D65."""
    y = (lightness + 16) / 116
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29)) * D50_WHITE
    linear = (xyz @ D50_XYZ_TO_RGB.T).clip(0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
