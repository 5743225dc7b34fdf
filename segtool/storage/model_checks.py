"""What must hold of a model that came from a file. The kernels that will index its arrays check no bounds."""

from itertools import pairwise

import numpy as np

from segtool.data.hierarchy import Hierarchy
from segtool.data.model import Discriminant, Model
from segtool.features.channels import channel_names
from segtool.storage.limits import MAX_BANDS

MAX_CLASSES = 255  # labels are bytes
MAX_SCALE = 4
STEP_RANGE = (2**-32, 1)
MAX_SCORE = 1e20  # sums of such scores stay finite in float32


def check_model(model: Model) -> None:
    """Raise ValueError, naming the part, unless all shapes and ranges agree with one another and with the settings."""
    scaling, edges = model.scaling, model.binning.edges
    _require(scaling.steps.ndim == 1 and 1 <= model.bands <= MAX_BANDS, "the number of bands")
    _require(np.all((scaling.steps >= STEP_RANGE[0]) & (scaling.steps <= STEP_RANGE[1])), "scaling.steps")
    _require(model.bands == 3 if scaling.is_rgb else not scaling.is_grey, "scaling.is_rgb")
    _require(0 < model.scale <= MAX_SCALE, "scale")
    channels, bins = len(channel_names(scaling, model.settings.features)), model.settings.features.bins
    _require(edges.shape == (channels, bins - 1) and np.all(np.diff(edges) >= 0), "binning.edges")
    _require(model.binning.circular.shape == (channels,), "binning.circular")
    _require(_fits(model.classes, channels, bins), "classes")
    _require(all(1 <= k <= MAX_CLASSES for k in model.runners_up), "runners_up")
    _require((model.method == "hier") == (model.leaves is not None) == (model.hierarchy is not None), "method")
    if model.leaves is not None and model.hierarchy is not None:
        _require(_fits(model.leaves, channels, bins) and model.k <= len(model.leaves.offsets), "leaves")
        _require(_is_tree(model.hierarchy, len(model.leaves.offsets)), "hierarchy")


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"{part} is out of range, or does not fit the rest")


def _fits(scores: Discriminant, channels: int, bins: int) -> bool:
    count = scores.offsets.size
    shaped = scores.offsets.shape == (count,) and scores.table.shape == (count, channels, bins)
    return shaped and 1 <= count <= MAX_CLASSES and max(abs(scores.table).max(), abs(scores.offsets).max()) < MAX_SCORE


def _is_tree(tree: Hierarchy, leaves: int) -> bool:
    """Level k uses each id from 1 to k, keeps 0 for no data, and lies within the level before."""
    if tree.levels.shape != (leaves, leaves + 1) or tree.costs.shape != (leaves,):
        return False
    levels = tree.levels.tolist()
    numbered = all(level[0] == 0 and set(level[1:]) == set(range(1, k + 1)) for k, level in enumerate(levels, 1))
    return numbered and all(len(set(zip(*pair, strict=True))) == k + 1 for k, pair in enumerate(pairwise(levels), 2))
