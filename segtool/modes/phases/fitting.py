"""Fitting phases: from a survey of the sites to the model."""

import math
from dataclasses import replace

import numpy as np

from segtool.data.arrays import Array
from segtool.data.hierarchy import Hierarchy
from segtool.data.model import Method
from segtool.data.progress import Progress
from segtool.modes.base import FoundClasses, Sample
from segtool.modes.phases.imaging import Imaging, draw_patches, measure_imaging
from segtool.modes.phases.mixtures import PLAINLY_APART
from segtool.modes.phases.parameters import PhaseParameters
from segtool.modes.phases.planes import lightness
from segtool.modes.phases.survey import MOST_CHOSEN, survey
from segtool.modes.phases.tree import divide_phases, nested_levels
from segtool.settings.root import Settings
from segtool.solvers.ranking import ranked_counts, ranking_costs
from segtool.solvers.solving import RUNNERS_UP, leaves_wanted

HARDLY_APART = 2.0  # about the separation of classes that only cut up an even spread of tones


def fit(sample: Sample, method: Method, settings: Settings, progress: Progress) -> FoundClasses[PhaseParameters]:
    """Find the phases of a sample, and group them into k classes."""
    found = survey(sample.tiles, method, settings, progress)
    depth = leaves_wanted(method, settings) if method == "hier" else len(found.mixtures)
    scores = found.scores[: min(depth, MOST_CHOSEN if settings.k == "auto" else depth)]
    counts = ranked_counts(scores)
    k = counts[0] if settings.k == "auto" else min(settings.k, len(found.mixtures))
    # Phases that are plainly apart are labelled one by one, even if k puts some of them in one class.
    natural = found.mixtures[counts[0] - 1]
    mixture = natural if counts[0] > k > 1 and natural.separation >= PLAINLY_APART else found.mixtures[k - 1]
    if len(mixture.tones) > 1:
        patches = draw_patches(found.planes, [tile.valid for tile in sample.tiles], found.sites, mixture)
        imaging = measure_imaging(patches, found.sites, mixture)
    else:
        imaging = Imaging(mixture.tones, mixture.metric / np.sqrt(mixture.variance), np.zeros(1))
    metric = _phases_first(imaging)
    if method == "hier":
        leaves = divide_phases(mixture.tones @ metric, found.solver_tones @ metric, found.solver_masses, depth)
    else:
        leaves = mixture.tones @ metric, mixture.masses, np.arange(len(mixture.tones))
    tones, masses, phases = leaves
    projection = replace(found.projection, matrix=(metric.T @ found.projection.matrix).astype(np.float32))
    levels = nested_levels(tones, masses, phases, lightness(tones, projection, sample.tiles[0].is_rgb))
    parameters = PhaseParameters(
        projection=projection,
        tones=(imaging.tones @ metric).astype(np.float32),
        credits=imaging.credits.astype(np.float32),
        blur=imaging.blur,
        sureness=1.0 if k == 1 else 1 - math.exp(-((mixture.separation / HARDLY_APART) ** 2)),
        leaf_tones=tones.astype(np.float32),
        leaf_phases=phases.astype(np.uint8),
        leaf_ids=levels[-1 if method == "hier" else k - 1],
    )
    hierarchy = None
    if method == "hier":
        costs = ranking_costs(np.r_[scores, np.full(len(levels), -np.inf)][: len(levels)])
        hierarchy = Hierarchy(np.pad(levels[:, np.argsort(levels[-1])], ((0, 0), (1, 0))), costs)
    runners_up = tuple(count for count in counts if count != k)[:RUNNERS_UP]
    return FoundClasses(parameters, k, hierarchy, runners_up, solver_run=found.solver_run)


def _phases_first(imaging: Imaging) -> Array:
    """Turn the metric so that the phases differ only in its first planes, and labelling can leave out the rest."""
    even = imaging.tones @ imaging.metric
    return np.asarray(imaging.metric @ np.linalg.svd(even - even.mean(axis=0))[2].T)
