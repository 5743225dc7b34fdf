"""Labelling one tile with a model."""

import cv2
import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.labels import LabelMaps, RequestedMaps
from segtool.data.model import Model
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
    """What was refitted to the painted images' own labels serves those images alone."""
    looks = parameters.looks
    assert looks
    strokes = None if context.strokes is None else renumbered(context.strokes, parameters.learnt)
    if memory and memory.survey.described:
        described = memory.survey.described[0]
    else:
        described = describe(coloured(tile, parameters.scaling), looks.gauge, strokes is not None)
    scored = memory.scored if memory and strokes is not None else None
    scored = scored or score_cells(looks.experts, described, context.place, strokes)
    scores, histograms = scored.scores + looks.favour[:, None, None], None if strokes is None else described.histograms
    if histograms:
        scores += advice(looks.refit.cells, histograms.cells)
    if histograms and looks.refit.borders:
        channels, owners = histograms.channels, np.sign(np.arange(len(scores) + 1, dtype=np.uint8))
        blocky = repeat(decide(looks.refit.cells, histograms.cells, scored), HISTOGRAM_CELL, channels.shape)
        valid = np.ones(channels.shape, np.uint8) if channels.valid is None else channels.valid.astype(np.uint8)
        classes = place_borders(channels, looks.refit.borders, blocky, owners, valid)
    else:
        classes = label_pixels(scores, described.cover, described.cell_colours, described.pixel_colours)
    return classes, _leads(scores, classes) if with_leads else np.zeros(0, np.float32)


def _leads(scores: Float32, classes: UInt8) -> Float32:
    """Return by how much each pixel's class leads the best of the others in its cell, or 0."""
    own = classes[CELL // 2 :: CELL, CELL // 2 :: CELL] == np.arange(1, len(scores) + 1)[:, None, None]
    leads = np.maximum((scores * own).sum(0) - np.where(own, -np.inf, scores).max(0), 0)
    return np.asarray(cv2.resize(leads, None, fx=CELL, fy=CELL))
