"""An image as every mode sees it: evenly lit, at the model's exposure, in few bands, and from 0 to about 1."""

import math
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.data.labels import LabelMaps
from segtool.data.light import Exposure, Light, Lighting
from segtool.data.raster import Raster, RasterInfo, Tile, Window
from segtool.data.windows import split, within
from segtool.engine.surround import Surrounded
from segtool.features.band_mix import mixed
from segtool.features.levels import to_shares
from segtool.features.shading import evened
from segtool.frozen import frozen

SAMPLES_AT_ONCE = 2**23  # bounds the memory that an image of many bands takes
UNFIT = 0.5  # an image does not fit a model if this share of it is unfamiliar


@frozen
class LitRaster:
    """A view of an image in which a pixel has the same value in whichever window it is read."""

    source: Raster
    light: Light
    lighting: Lighting

    @property
    def info(self) -> RasterInfo:
        """The image's own, but for the bands, white and further notes."""
        info, mix = self.source.info, self.light.mix
        return replace(
            info,
            bands=len(mix.offsets) if mix else info.bands,
            white=float(self.light.levels.white[0]) if self._unchanged else 1.0,
            notes=info.notes + self._notes(),
        )

    def read(self, window: Window) -> Tile:
        """Return the pixels of a window that lies within the image. Those that need no change are not copied."""
        if self._unchanged:
            return replace(self.source.read(window), white=float(self.light.levels.white[0]))
        info = self.info
        parts = list(split(window, math.isqrt(SAMPLES_AT_ONCE // self.source.info.bands)))
        if len(parts) == 1:
            return self._read_part(window)
        shape = window.rows, window.cols
        pixels, valid = np.empty((*shape, info.bands), np.float32), np.empty(shape, np.bool_)
        for part in parts:
            tile, place = self._read_part(part), within(part, window).slices
            pixels[place], valid[place] = tile.pixels, True if tile.valid is None else tile.valid
        return Tile(pixels, None if valid.all() else valid, 1.0, info.is_rgb)

    def finished(self, window: Window, maps: LabelMaps) -> LabelMaps:
        """Lower the confidence if the image does not fit the model, and label a blank surround."""
        if maps.confidence is not None and self.lighting.unfamiliar > UNFIT:
            lowered = np.ceil(maps.confidence * np.float32(max(1 - self.lighting.unfamiliar, 1 / 255)))
            maps = replace(maps, confidence=lowered.astype(np.uint8))
        return self.source.painted(window, maps) if isinstance(self.source, Surrounded) else maps

    @property
    def _unchanged(self) -> bool:
        levels, lighting = self.light.levels, self.lighting
        plain = not (levels.black.any() or np.ptp(levels.white) or levels.knee or self.light.mix)
        as_it_is = lighting.shading is None and lighting.depth_gain == 1 and lighting.exposure == Exposure()
        return lighting.in_range and plain and as_it_is

    def _read_part(self, window: Window) -> Tile:
        tile = self.source.read(window)
        with np.errstate(all="ignore"):  # invalid pixels hold anything
            shares = to_shares(self._in_model_units(tile.pixels, window), self.light.levels)
            return Tile(mixed(shares, self.light.mix) if self.light.mix else shares, tile.valid, 1.0, tile.is_rgb)

    def _in_model_units(self, pixels: Array, window: Window) -> Float32:
        lighting, known = self.lighting, self.light.known
        values = evened(pixels, lighting.shading, *np.ogrid[window.slices])
        if (gain := lighting.depth_gain * lighting.exposure.gain) != 1:
            values *= np.float32(gain)
        if known and lighting.exposure.offset:
            values += np.float32(lighting.exposure.offset) * known.ranges
        return values

    def _notes(self) -> tuple[str, ...]:
        lighting, notes = self.lighting, []
        if lighting.shading:
            notes.append("uneven light was evened out")
        if lighting.unfamiliar > UNFIT:
            notes.append("most of it looks like nothing that the model was fitted on, so its confidence is low")
        return tuple(notes)
