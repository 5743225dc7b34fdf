"""This mode's part of a model."""

import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.model import BandScaling, Discriminant, Model
from segtool.features.bands import colour_names
from segtool.features.channels import channel_names
from segtool.frozen import frozen
from segtool.modes.guided.description import Gauge
from segtool.modes.guided.experts import EXPERTS, MOST_AXES, STEADY, VIEWS, Experts
from segtool.modes.guided.measures import FILTERS, level_count
from segtool.modes.guided.refitting import Refit
from segtool.modes.guided.tones import BLURS, MOST_TONES, Tones
from segtool.modes.guided.views import AXES, stack_sizes
from segtool.storage.model_file import require

MOST_EXEMPLARS = 4096  # far more than a fit keeps


@frozen
class Looks:
    """Classes that are told apart by the look of a cell and its surroundings."""

    gauge: Gauge
    experts: Experts
    favour: Float32  # (classes,): added to the scores, so that doubtful cells go to the common classes
    refit: Refit


@frozen
class GuidedParameters:
    """The classes, either as tones or as looks."""

    scaling: BandScaling
    learnt: UInt8  # those of the classes 1..k that were painted on valid pixels; the other parts know only these
    tones: Tones | None
    looks: Looks | None


def check(model: Model[GuidedParameters]) -> None:
    """Raise ValueError unless all shapes and ranges agree with one another."""
    parameters = model.parameters
    scaling, learnt = parameters.scaling, parameters.learnt
    require(scaling.steps.shape == (model.bands,) and np.all(scaling.steps > 0), "scaling.steps")
    require(scaling.is_rgb == model.is_rgb and (scaling.is_rgb or not scaling.is_grey), "scaling.is_rgb")
    require(learnt.ndim == 1 and len(learnt) > 1 and learnt.min() >= 1 and learnt.max() <= model.k, "learnt")
    require((parameters.tones is None) != (parameters.looks is None), "tones")
    colours = len(colour_names(scaling, FILTERS))
    if tones := parameters.tones:
        require(tones.blur in BLURS and tones.whitening.shape == (colours, colours), "tones.whitening")
        require(tones.owners.ndim == 1 and set(tones.owners.tolist()) == set(range(len(learnt))), "tones.owners")
        require(
            tones.centres.shape == (len(tones.owners), colours) and len(tones.owners) <= MOST_TONES, "tones.centres"
        )
        require(tones.gap > 0, "tones.centres")
    if parameters.looks:
        _check_looks(parameters.looks, len(learnt), colours, len(channel_names(scaling, FILTERS)))


def _check_looks(looks: Looks, count: int, colours: int, channels: int) -> None:
    gauge, experts = looks.gauge, looks.experts
    require(gauge.levels.shape == (level_count(colours),), "gauge.levels")
    require(gauge.binning.edges.shape == (channels, FILTERS.bins - 1), "gauge.binning")
    require(gauge.projections.usual_step > 0, "gauge.projections")
    axes = {"patch": AXES, "region": AXES, "position": 2}
    for name, size in stack_sizes(colours).items():
        projection, axes[name] = getattr(gauge.projections, name), min(size, AXES)
        require(projection.matrix.shape == (axes[name], size) and projection.centre.shape == (axes[name],), name)
    exemplars = experts.exemplars.shape[-1]
    require(experts.exemplars.shape == (sum(axes[name] for name in VIEWS), exemplars), "experts.exemplars")
    require(experts.coefficients.shape == (len(EXPERTS), exemplars, count), "experts.coefficients")
    require(exemplars <= MOST_EXEMPLARS and experts.trust.shape == (2, len(EXPERTS)), "experts")
    require(experts.metrics.shape == (len(STEADY), MOST_AXES, MOST_AXES), "experts.metrics")
    require(looks.favour.shape == (count,), "favour")
    discriminants: list[Discriminant] = [looks.refit.cells, *filter(None, [looks.refit.borders])]
    shapes = {(each.table.shape, each.offsets.shape) for each in discriminants}
    require(shapes == {((count, channels, FILTERS.bins), (count,))}, "refit")
