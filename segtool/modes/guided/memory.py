"""What a fit keeps of its one image, so that labelling it, or fitting it to other strokes, repeats no work."""

from segtool.data.model import BandScaling
from segtool.frozen import frozen
from segtool.modes.guided.description import Description, Gauge
from segtool.modes.guided.measures import Coloured
from segtool.modes.guided.scoring import Scored


@frozen
class Survey:
    """The tiles to which the measuring is fitted. Nothing here depends on the strokes but the choice of tiles."""

    scaling: BandScaling
    coloured: dict[int, Coloured]  # by their place in the sample
    gauge: Gauge | None = None  # None until it is needed: tones do without
    described: dict[int, Description] | None = None


@frozen
class Memory:
    """A survey of one whole image, and its scores under the strokes of the fit."""

    shape: tuple[int, int]
    survey: Survey
    scored: Scored | None
