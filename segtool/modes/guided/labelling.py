"""Labelling one tile with a model."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.features import Channels
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Discriminant, Model
from segtool.data.raster import Tile
from segtool.labelmaps.borders import place_borders
from segtool.modes.base import TileContext
from segtool.modes.guided import scoring, tones, views
from segtool.modes.guided.description import HISTOGRAM_CELL, describe
from segtool.modes.guided.measures import BLOCK, CELL, coloured
from segtool.modes.guided.memory import Memory
from segtool.modes.guided.parameters import GuidedParameters
from segtool.modes.guided.pixels import label_pixels
from segtool.modes.guided.refitting import advice, decide
from segtool.modes.guided.scoring import score_cells
from segtool.modes.guided.stacks import coarsen
from segtool.numerics.repeating import repeat

ALIGNMENT = 2 * BLOCK  # OpenCV's vector loops, which round otherwise than its plain ones, then end at the same columns
SURE_TONE = 8  # the lead in log-likelihood at which a pixel's tone counts as certain


def label(model: Model[GuidedParameters], tile: Tile, context: TileContext, requested: RequestedMaps) -> LabelMaps:
    """Label a tile at the working resolution."""
    parameters, memory = model.parameters, context.initial.features if context.initial else None
    if memory and memory.shape != tile.shape:
        memory = None
    if parameters.tones:
        planes = memory.survey.coloured[0] if memory else coloured(tile, parameters.scaling)
        classes, leads = tones.label_tones(parameters.tones, planes.colour)
        classes, leads = classes + np.uint8(1), leads * np.float32(1 / SURE_TONE)
    else:
        classes, leads = _label_looks(parameters, tile, context, memory, requested.confidence)
    maps = LabelMaps(np.asarray(cv2.LUT(classes, np.pad(parameters.learnt, (1, 255 - len(parameters.learnt))))))
    if requested.confidence:
        maps = LabelMaps(maps.labels, confidence=np.asarray(cv2.convertScaleAbs(leads, alpha=254, beta=1)))
    rows, cols = tile.shape
    return maps.each(lambda plane: plane[:rows, :cols] if tile.valid is None else plane[:rows, :cols] * tile.valid)


def halo(model: Model[GuidedParameters]) -> int:
    """Return how many pixels beyond itself a pixel's label depends on."""
    return 2 * tones.REACH if model.parameters.tones else views.REACH + scoring.REACH


def alignment(model: Model[GuidedParameters]) -> int:
    """Return the number of which a tile's top and left must be multiples, so that its lattices are the image's."""
    return ALIGNMENT


def renumbered(strokes: UInt8, learnt: UInt8) -> UInt8:
    """Number the strokes of the classes that were learnt from 1, and drop any others."""
    numbers = np.zeros(256, np.uint8)
    numbers[learnt] = np.arange(1, len(learnt) + 1)
    return np.asarray(cv2.LUT(strokes, numbers))


def _label_looks(
    parameters: GuidedParameters, tile: Tile, context: TileContext, memory: Memory | None, with_leads: bool
) -> tuple[UInt8, Float32]:
    """The discriminant advises only in the painted images. Classes that are even textures it decides in any."""
    looks = parameters.looks
    assert looks
    strokes = None if context.strokes is None else renumbered(context.strokes, parameters.learnt)
    borders = looks.refit.borders
    if memory and memory.survey.described:
        described = memory.survey.described[0]
    else:
        wanted = {"histograms": strokes is not None, "textures": borders is not None}
        described = describe(coloured(tile, parameters.scaling), looks.gauge, **wanted)
    scored = memory.scored if memory and strokes is not None else None
    scored = scored or score_cells(looks.experts, described, context.place, strokes)
    scores = scored.scores + looks.favour[:, None, None]
    if described.histograms and (borders or strokes is not None):
        scores += advice(looks.refit.cells, described.histograms)
    if borders:
        assert described.channels and described.histograms
        cells = decide(looks.refit.cells, described.histograms, scored, strokes is not None)
        classes = _texture_pixels(described.channels, borders, cells)
    else:
        assert described.guide is not None
        classes = label_pixels(scores, described.cover, coarsen(described.guide, CELL), described.guide)
    return classes, _leads(scores, classes) if with_leads else np.zeros(0, np.float32)


def _texture_pixels(channels: Channels, borders: Discriminant, cells: UInt8) -> UInt8:
    valid = np.ones(channels.shape, np.uint8) if channels.valid is None else channels.valid.astype(np.uint8)
    owners = np.sign(np.arange(len(borders.offsets) + 1, dtype=np.uint8))
    return place_borders(channels, borders, repeat(cells, HISTOGRAM_CELL, channels.shape), owners, valid)


def _leads(scores: Float32, classes: UInt8) -> Float32:
    """Return by how much each pixel's class leads the best of the others in its cell, or 0."""
    own = classes[CELL // 2 :: CELL, CELL // 2 :: CELL] == np.arange(1, len(scores) + 1)[:, None, None]
    leads = np.maximum((scores * own).sum(0) - np.where(own, -np.inf, scores).max(0), 0)
    return np.asarray(cv2.resize(leads, None, fx=CELL, fy=CELL))
