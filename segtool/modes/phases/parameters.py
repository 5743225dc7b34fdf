"""The phases' part of a model."""

from segtool.data.arrays import Float32, UInt8
from segtool.frozen import frozen


@frozen
class Projection:
    """A linear map from a pixel's bands, divided by the white level and clipped, to a few planes."""

    matrix: Float32  # (planes, bands)
    centre: Float32  # (bands,), which becomes 0 in every plane
    low: float  # samples are clipped to low..high, so that a hot pixel does not spread
    high: float


@frozen
class PhaseParameters:
    """The tones of the phases, and how the image shows them. The noise is 1 in every plane.

    There are more phases than classes if a class is made of several that are plainly apart.
    """

    projection: Projection  # the phases differ only in the first `phases - 1` planes
    tones: Float32  # (phases, planes)
    credits: Float32  # (phases,), which keep the prior from eating into the smaller phases
    blur: float  # σ in pixels, of the image's edges
    sureness: float  # from 0 to 1, the most confidence that a pixel can have, given how far apart the phases are
    leaf_tones: Float32  # (leaves, planes), for Hier, whose finer levels divide the phases; PDC has one per phase
    leaf_phases: UInt8  # (leaves,), from 0
    leaf_ids: UInt8  # (leaves,): Hier's leaf id, or PDC's class id
