"""Labelling a tile with a model of phases."""

from dataclasses import replace

import cv2
import numpy as np

from segtool.data.arrays import Bool, Float32, UInt8
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Model
from segtool.data.raster import Tile
from segtool.modes.base import TileContext
from segtool.modes.phases.imaging import LEAST_BLUR, MOST_BLUR
from segtool.modes.phases.parameters import PhaseParameters
from segtool.modes.phases.planes import MOST_PLANES, blurred, gaps, project, reach
from segtool.modes.phases.unmixing import likeliest, strengths_for, unmix_image
from segtool.storage.model_file import require

SHARES_AT_ONCE = 2**22  # pixels times phases. A larger tile is labelled in strips
LEAST_STRIP = 128  # rows
LOOK = 1.0  # σ in pixels, of the window in which a pixel's leaf is chosen and its misfit measured
MISFIT_WEIGHT = 8.0  # a pixel that misses its phase by half the way to the next keeps e⁻² of its confidence


def label(model: Model[PhaseParameters], tile: Tile, context: TileContext, requested: RequestedMaps) -> LabelMaps:
    """Label every pixel. Nothing depends on the tile's place."""
    rows, cols = tile.shape
    height, margin = max(LEAST_STRIP, SHARES_AT_ONCE // (len(model.parameters.tones) * cols)), halo(model)
    strips = []
    for top in range(0, rows, height):
        read = slice(max(top - margin, 0), top + height + margin)
        strip = replace(tile, pixels=tile.pixels[read], valid=None if tile.valid is None else tile.valid[read])
        maps = _label_strip(model, strip, requested).present
        strips.append({name: plane[top - read.start :][:height] for name, plane in maps.items()})
    return LabelMaps(**{name: np.concatenate([strip[name] for strip in strips]) for name in strips[0]})


def halo(model: Model[PhaseParameters]) -> int:
    """Return the reach of the sweeps, and of the misfit that is measured on their result."""
    parameters = model.parameters
    return strengths_for(parameters.tones, parameters.blur).halo + reach(parameters.blur) + reach(LOOK)


def alignment(model: Model[PhaseParameters]) -> int:
    """A tile may start at any pixel."""
    return 1


def check(model: Model[PhaseParameters]) -> None:
    """Refuse a stored model whose arrays do not fit each other."""
    stored, projection = model.parameters, model.parameters.projection
    require(projection.matrix.shape[1:] == projection.centre.shape == (model.bands,), "projection")
    require(1 <= len(projection.matrix) <= MOST_PLANES and projection.low < projection.high, "projection")
    require(stored.tones.shape[1:] == stored.leaf_tones.shape[1:] == (len(projection.matrix),), "tones")
    require(stored.credits.shape == (len(stored.tones),), "credits")
    require(LEAST_BLUR <= stored.blur <= MOST_BLUR, "blur")
    require(0 <= stored.sureness <= 1, "sureness")
    require(stored.leaf_phases.shape == stored.leaf_ids.shape == (len(stored.leaf_tones),), "leaves")
    require(
        len(stored.leaf_tones) < 256 and set(stored.leaf_phases.tolist()) == set(range(len(stored.tones))), "leaves"
    )
    require(set(stored.leaf_ids.tolist()) == set(range(1, len(model.leaf_classes))), "leaves")


def _label_strip(model: Model[PhaseParameters], tile: Tile, requested: RequestedMaps) -> LabelMaps:
    stored = model.parameters
    tones = stored.tones[:, : max(1, len(stored.tones) - 1)]
    projection = replace(stored.projection, matrix=stored.projection.matrix[: tones.shape[1]])
    planes = project(tile, projection)
    shares = unmix_image(planes, tile.valid, tones, stored.credits, strengths_for(tones, stored.blur))
    phases, classes = likeliest(shares), np.zeros(256, np.uint8)
    classes[stored.leaf_phases] = model.leaf_classes[stored.leaf_ids]
    maps = LabelMaps(
        np.asarray(cv2.LUT(phases, classes), np.uint8),
        _leaves(stored, tile, phases) if requested.leaves else None,
        _confidence(planes, tile.valid, shares, phases, tones, stored) if requested.confidence else None,
    )
    valid = tile.valid
    return maps if valid is None else maps.each(lambda plane: plane * valid)


def _leaves(stored: PhaseParameters, tile: Tile, phases: UInt8) -> UInt8:
    """Give each pixel the nearest leaf of its phase."""
    smoothed = blurred(project(tile, stored.projection), LOOK, tile.valid).reshape(stored.tones.shape[1], -1)
    leaves = np.empty(phases.size, np.uint8)
    for phase in range(len(stored.tones)):
        pixels, own = np.flatnonzero(phases == phase), stored.leaf_phases == phase
        tones, seen = stored.leaf_tones[own], smoothed.take(pixels, axis=1)
        nearness = np.empty((len(tones), 1, len(pixels)), np.float32)
        for near, tone in zip(nearness, tones, strict=True):
            near[0] = -np.square(seen - tone[:, None]).sum(axis=0)
        leaves[pixels] = stored.leaf_ids[own][likeliest(nearness)[0]]
    return leaves.reshape(phases.shape)


def _confidence(
    planes: Float32, valid: Bool | None, shares: Float32, phases: UInt8, tones: Float32, stored: PhaseParameters
) -> UInt8:
    """Return, from 1 to 255, a pixel's share in its phase, lowered where the labels do not reproduce the image.

    The misfit is measured against the gap to the next phase.
    """
    inside = True if valid is None else valid
    expected = blurred(tones.T.take(phases, axis=1) * inside, stored.blur, valid)
    misfits = np.square(blurred((planes - expected) * inside, LOOK, valid)).sum(axis=0)
    misfits *= (-MISFIT_WEIGHT / np.maximum(gaps(tones), 1e-6) ** 2).astype(np.float32).take(phases)
    return np.asarray(
        cv2.convertScaleAbs(shares.max(axis=0) * np.exp(misfits), alpha=254 * stored.sureness, beta=1), np.uint8
    )
