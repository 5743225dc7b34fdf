"""How well labels agree with ground truth."""

from typing import Literal, TypeAlias

from segtool.frozen import frozen

Match: TypeAlias = Literal["each", "once", "none"]
"""Classes are matched to the true ones for each image, once for all images, or not at all: their ids are compared."""


@frozen
class Score:
    """The measures of one label map, or of many. Shares lie in 0..1; several truths of one image are averaged."""

    error: float  # the share of pixels that are wrong once classes are matched one to one
    mean_iou: float  # over the true classes, each against its match
    class_iou: dict[int, float]  # by truth value; empty for several truths or images whose values are unrelated
    cs: float  # correct segments: the share of true classes that overlap a class by 75% both ways
    cs_area: float  # the share of pixels that lie in those overlaps
    ari: float  # adjusted Rand index
    pri: float  # probabilistic Rand index
    voi: float  # variation of information, in bits
    covering: float  # each true class's best IoU, weighted by its area
    classes: float  # how many the labels have
    true_classes: float
    unlabelled: float  # the share of pixels left out for having label 0
    pixels: int  # those compared, once for each truth
    match: Match
    notes: tuple[str, ...] = ()  # on how the files were read


@frozen
class Scores:
    """The measures of two folders."""

    images: dict[str, Score]  # by name
    total: Score | None  # None if no image could be scored
    failures: dict[str, str]  # by name: why an image or a truth has no score
