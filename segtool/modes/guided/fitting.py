"""Fitting the classes to the strokes of a sample, whose tiles are read one at a time."""

from dataclasses import replace

import numpy as np

from segtool.data.arrays import Float32, Float64, Int64, UInt8
from segtool.data.model import InitialLabels, Method
from segtool.data.progress import Progress
from segtool.data.raster import Tile
from segtool.data.survey import GOLDEN_SECTION, spread_pixels
from segtool.errors import InputError
from segtool.features.bands import fit_scaling
from segtool.labelmaps.lattice import best_classes, present
from segtool.modes.base import FoundClasses, Sample
from segtool.modes.guided.description import describe, fit_gauge
from segtool.modes.guided.exemplars import MOST, Painted, joined, painted_cells, thinned
from segtool.modes.guided.experts import fit_experts
from segtool.modes.guided.labelling import renumbered
from segtool.modes.guided.measures import BLOCK, CELL, Coloured, coloured
from segtool.modes.guided.memory import Memory, Survey
from segtool.modes.guided.parameters import GuidedParameters, Looks
from segtool.modes.guided.refitting import refit
from segtool.modes.guided.scoring import Scored, all_views, score_cells
from segtool.modes.guided.tones import fit_tones, neighbourhoods
from segtool.modes.guided.views import Views, at_cells
from segtool.settings.root import Settings

SURVEY_PIXELS = 3_200_000  # whose descriptions are held at once
TOO_FEW = "fewer than two classes are painted on pixels that hold data; paint inside the mask or crop"
DOUBTFUL = 0.4  # with a smaller error than this on left-out strokes, the scores need less help
TONE_PROBES = 1024
FAVOUR, RARE = 0.13, 0.04  # a class's scores rise by FAVOUR × log(RARE + its share of the painted images)


def fit(sample: Sample, method: Method, settings: Settings, progress: Progress) -> FoundClasses[GuidedParameters]:
    """Learn the classes 1..`settings.k`: as flat tones if they are such, and otherwise by their looks."""
    assert settings.k != "auto"
    survey = sample.features.survey if sample.whole and sample.features else _survey(sample)
    painted, around_painted = _exemplars(sample, survey)
    numbers, classes = np.unique(painted.classes, return_inverse=True)
    if len(numbers) < 2:
        raise InputError(TOO_FEW)
    learnt, painted = (numbers + 1).astype(np.uint8), replace(painted, classes=classes)
    tones = looks = None
    scored: dict[int, Scored] = {}
    if found := fit_tones(painted, around_painted, _probes(survey)):
        tones, guesses = found
    else:
        if survey.gauge is None:
            gauge, described = fit_gauge(list(survey.coloured.values()), survey.scaling)
            survey = replace(survey, gauge=gauge, described=dict(zip(survey.coloured, described, strict=True)))
        looks, guesses, scored = _fit_looks(sample, survey, painted, learnt, progress)
    initial = None
    if sample.whole and max(shape := sample.strokes[0].shape) <= settings.tiling.size:
        initial = InitialLabels(BLOCK, np.zeros((0, 0), np.uint8), True, Memory(shape, survey, scored.get(0)))
    return FoundClasses(
        parameters=GuidedParameters(survey.scaling, learnt, tones, looks),
        k=settings.k,
        initial=initial,
        confusions=_confusions(learnt[classes], learnt[guesses], settings.k),
        notes=("a class is painted only where there is no data, so it is found nowhere",) * (len(learnt) < settings.k),
    )


def _survey(sample: Sample) -> Survey:
    """Read as many tiles as may be held: first one for each class, and then others from all over the sample."""
    spread = np.argsort(np.arange(len(sample.strokes)) * GOLDEN_SECTION % 1).tolist()
    holders: dict[int, int] = {}
    for index in reversed(spread) if len(spread) > 1 else ():
        holders |= dict.fromkeys(np.flatnonzero(present(sample.strokes[index], 255)).tolist(), index)
    tiles: dict[int, Tile] = {}
    room = SURVEY_PIXELS
    for index in dict.fromkeys([*holders.values(), *spread]):
        size = sample.strokes[index].size
        if (size <= room or not tiles) and ((tile := sample.tiles[index]).valid is None or tile.valid.any()):
            tiles[index], room = tile, room - size
    if not tiles:
        raise InputError(TOO_FEW)
    scaling = fit_scaling(list(tiles.values()))
    return Survey(scaling, {index: coloured(tile, scaling) for index, tile in tiles.items()})


def _coloured(sample: Sample, survey: Survey, index: int) -> Coloured:
    return survey.coloured.get(index) or coloured(sample.tiles[index], survey.scaling)


def _exemplars(sample: Sample, survey: Survey) -> tuple[Painted, Float32]:
    """Choose the exemplars, and return their `neighbourhoods` too."""
    parts, around, several = [], [], len(sample.strokes) > 1
    for index, strokes in enumerate(sample.strokes):
        tile = _coloured(sample, survey, index)
        strokes = strokes if tile.valid is None else strokes * tile.valid[: strokes.shape[0], : strokes.shape[1]]
        if not strokes.any():
            continue
        part = painted_cells(strokes, index)
        parts.append(part[thinned(part, 8 * MOST // len(sample.strokes) if several else None)])
        around.append(neighbourhoods(tile.colour, parts[-1].rows, parts[-1].cols))
    if not parts:
        raise InputError(TOO_FEW)
    painted = joined(parts)
    chosen = thinned(painted) if several else np.arange(len(painted.rows))
    return painted[chosen], np.concatenate(around)[chosen]


def _probes(survey: Survey) -> Float32:
    around = []
    for tile in survey.coloured.values():
        places = spread_pixels(-(-TONE_PROBES // len(survey.coloured)), tile.light.size, tile.valid)
        around.append(neighbourhoods(tile.colour, *np.divmod(places, tile.light.shape[1])))
    return np.concatenate(around)


def _fit_looks(
    sample: Sample, survey: Survey, painted: Painted, learnt: UInt8, progress: Progress
) -> tuple[Looks, Int64, dict[int, Scored]]:
    """Also return the class of each exemplar when it is left out, and the scores of the surveyed tiles."""
    assert survey.gauge and survey.described
    one_image = len({place.image for place in sample.places}) == 1
    experts, trial = fit_experts(_exemplar_views(sample, survey, painted, progress), painted, len(learnt), one_image)
    scored, areas, tiles = {}, np.zeros(len(learnt)), []
    for index, tile in survey.described.items():
        scored[index] = own = score_cells(
            experts, tile, sample.places[index], renumbered(sample.strokes[index], learnt)
        )
        tiles.append((tile, own))
        if not sample.strokes[index].all() or np.ptp(sample.strokes[index]):  # an example says nothing of the shares
            areas += np.bincount(best_classes(own.scores, tile.cover > 0).ravel(), minlength=len(learnt) + 1)[1:]
    shares = areas / areas.sum() if areas.all() else np.ones_like(areas)  # a class may lie beyond the surveyed tiles
    favour = (FAVOUR * min(trial.error / DOUBTFUL, 1) ** 0.5 * np.log(shares + RARE)).astype(np.float32)
    return Looks(survey.gauge, experts, favour, refit(tiles, trial.colour_accuracy, one_image)), trial.guesses, scored


def _exemplar_views(sample: Sample, survey: Survey, painted: Painted, progress: Progress) -> Views:
    assert survey.gauge and survey.described
    parts, indices = [], np.flatnonzero(np.bincount(painted.tiles)).tolist()
    for done, index in enumerate(indices, 1):
        tile = survey.described.get(index) or describe(_coloured(sample, survey, index), survey.gauge)
        own, views = painted[painted.tiles == index], all_views(tile, sample.places[index])
        parts.append(
            {name: at_cells(views[name], own.rows // CELL, own.cols // CELL, len(tile.cover)) for name in views}
        )
        progress("strokes", done, len(indices))
    return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}


def _confusions(painted: UInt8, guessed: UInt8, k: int) -> Float64:
    counts = np.zeros((k, k))
    np.add.at(counts, (painted - 1, guessed - 1), 1)
    return counts / np.maximum(counts.sum(1, keepdims=True), 1)
