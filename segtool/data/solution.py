"""What a solver finds."""

from segtool.data.arrays import Float32, Float64, Int32
from segtool.frozen import frozen


@frozen
class Trace:
    """The course of an annealing run, with one entry per sweep."""

    temperatures: Float64
    free_energies: Float64  # per site
    class_counts: Int32


@frozen
class Mixtures:
    """PDC's generative model: a Gaussian alphabet per channel, and each class's weights on it."""

    means: Float64  # (channels, letters), μ_α
    deviations: Float64  # (channels, letters), σ_α
    weights: Float32  # (classes, channels, letters), p_α|ν
    priors: Float32  # (classes,), p_ν


@frozen
class Solution:
    """The classes of some sites. No class is empty; sites too alike give fewer classes than were asked for."""

    labels: Int32  # (sites,), from 0
    table: Float32  # (classes, channels, bins): a site's best class has the largest table · frequencies + offsets
    offsets: Float32  # (classes,)
    trace: Trace
    mixtures: Mixtures | None = None  # PDC only
    ancestors: Int32 | None = None  # Hier only; (classes, classes): [k - 1, leaf] is its class, 0..k-1, at level k
