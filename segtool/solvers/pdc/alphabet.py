"""The Gaussians from which every class's density is mixed: eq. 1, G_α(j) and eq. 10.

Histograms are marginal, so each channel has its own one-dimensional alphabet. The outer bins reach ±∞, except on a
circular channel, whose Gaussians wrap around 0..1.
"""

import math

import numpy as np

from segtool.data.arrays import Bool, Float32, Float64
from segtool.data.sites import Binning
from segtool.frozen import frozen
from segtool.numerics.compiler import kernel

STRAY_SHARE = 1e-4  # of each letter is spread evenly over the bins, so that no observation is impossible
FIRST_DEVIATION = 0.3  # of the stretch that a letter covers at first: about that of a uniform density on it
NARROWEST = 1e-3  # of a channel's range: the least deviation, for bins of no width
WIDEST_WRAPPED = 0.25  # so that one turn to either side holds all of a wrapped Gaussian
MIXTURE_STEPS = 2  # the first letters nearly fit already
STEP_LENGTHS = (2.0, 1.0, 0.25)  # tried in turn by the line search, as multiples of EM's step


@frozen
class Alphabet:
    """Gaussians, and their integrals over the bins."""

    binning: Binning
    means: Float64  # (channels, letters), μ_α
    deviations: Float64  # (channels, letters), σ_α
    masses: Float64  # (channels, letters, bins), G_α(j)
    mean_slopes: Float64  # ∂G_α(j) / ∂μ_α, which is g_α(x⊖) - g_α(x⊕)
    deviation_slopes: Float64  # ∂G_α(j) / ∂σ_α


def make_alphabet(binning: Binning, means: Float64, deviations: Float64) -> Alphabet:
    """Integrate (channels, letters) Gaussians over the bins."""
    means = np.where(binning.circular[:, None], means % 1, means)
    integrals = np.zeros((3, *means.shape, binning.bins))
    _integrate(binning.edges.astype(np.float64), binning.circular, means, np.ascontiguousarray(deviations), integrals)
    masses, mean_slopes, deviation_slopes = integrals * (1 - STRAY_SHARE)
    return Alphabet(binning, means, deviations, masses + STRAY_SHARE / binning.bins, mean_slopes, deviation_slopes)


@kernel("void(f8[:, ::1], b1[::1], f8[:, ::1], f8[:, ::1], f8[:, :, :, ::1])")
def _integrate(edges: Float64, circular: Bool, means: Float64, deviations: Float64, integrals: Float64) -> None:
    bins = integrals.shape[3]
    for channel in range(len(means)):
        wraps = int(circular[channel])
        for letter in range(means.shape[1]):
            deviation = deviations[channel, letter]
            integrals[0, channel, letter, bins - 1] = 1 - wraps  # the distribution function at +∞
            for turn in range(-wraps, wraps + 1):
                for bound in range(1 - wraps, bins + wraps):  # it ends bin `bound - 1` and starts bin `bound`
                    x = edges[channel, bound - 1] if 0 < bound < bins else bound / bins
                    z = (x + turn - means[channel, letter]) / deviation
                    density = math.exp(-z * z / 2) / (math.sqrt(2 * math.pi) * deviation)
                    for kind, value in enumerate((math.erfc(-z / math.sqrt(2)) / 2, -density, -z * density)):
                        if bound > 0:
                            integrals[kind, channel, letter, bound - 1] += value
                        if bound < bins:
                            integrals[kind, channel, letter, bound] -= value


def fit_alphabet(binning: Binning, pooled: Float32, letters: int) -> Alphabet:
    """Fit a conventional mixture to each channel's (channels, bins) histogram, by EM for binned data."""
    stretches = _stretches(binning, letters)
    narrowest = NARROWEST * (stretches[:, -1:] - stretches[:, :1])
    widest = np.where(binning.circular[:, None], WIDEST_WRAPPED, np.inf)
    deviations = np.clip(FIRST_DEVIATION * np.diff(stretches), narrowest, widest)
    alphabet = make_alphabet(binning, (stretches[:, 1:] + stretches[:, :-1]) / 2, deviations)
    weights = np.matvec(alphabet.masses, pooled)
    for _ in range(MIXTURE_STEPS):
        ratios = pooled / np.vecmat(weights, alphabet.masses)
        support = np.matvec(alphabet.masses, ratios)
        shift = alphabet.deviations * np.matvec(alphabet.mean_slopes, ratios) / support  # in deviations
        growth = 1 + alphabet.deviations * np.matvec(alphabet.deviation_slopes, ratios) / support - shift**2
        deviations = np.clip(alphabet.deviations * np.sqrt(np.maximum(growth, 0)), narrowest, widest)
        alphabet = make_alphabet(binning, alphabet.means + alphabet.deviations * shift, deviations)
        weights *= support
    return alphabet


def _stretches(binning: Binning, letters: int) -> Float64:
    """Cut each channel into stretches that hold equally many bins, and return their (channels, letters + 1) bounds."""
    edges = binning.edges.astype(np.float64)
    first, last = edges[:, :1], edges[:, -1:]
    outer = np.where(last > first, (last - first) / max(binning.bins - 2, 1), 1)  # a finite width for the outer bins
    circular = binning.circular[:, None]
    bounds = np.hstack([np.where(circular, 0, first - outer), edges, np.where(circular, 1, last + outer)])
    places = np.linspace(0, binning.bins, letters + 1)
    return bounds @ np.maximum(1 - np.abs(np.arange(binning.bins + 1)[:, None] - places), 0)  # linear interpolation


def bin_probabilities(weights: Float32, masses: Float64) -> Float64:
    """Return Σ_α p_α|ν G_α(j) as (classes, channels, bins), for (classes, channels, letters) weights."""
    return (weights.transpose(1, 0, 2) @ masses).transpose(1, 0, 2)


def mean_gradient(alphabet: Alphabet, weights: Float32, counts: Float32) -> Float64:
    """Return eq. 10, the log-likelihood's derivative by each μ_α. `counts` is Σ_i q_iν r_ij."""
    ratios = counts / bin_probabilities(weights, alphabet.masses)
    return np.einsum("kcl,clj,kcj->cl", weights, alphabet.mean_slopes, ratios)


def adapt_means(alphabet: Alphabet, weights: Float32, counts: Float32) -> Alphabet:
    """Ascend eq. 10, with a line search in each channel so that the likelihood never falls."""

    def likelihoods(candidate: Alphabet) -> Float64:
        return (counts * np.log(bin_probabilities(weights, candidate.masses))).sum((0, 2))

    usage = np.einsum("kcl,kcj->cl", weights, counts) + STRAY_SHARE
    step = mean_gradient(alphabet, weights, counts) * alphabet.deviations**2 / usage
    means, best = alphabet.means.copy(), likelihoods(alphabet)
    for length in STEP_LENGTHS:
        candidate = make_alphabet(alphabet.binning, alphabet.means + length * step, alphabet.deviations)
        reached = likelihoods(candidate)
        means[reached > best] = candidate.means[reached > best]
        best = np.maximum(best, reached)
    return make_alphabet(alphabet.binning, means, alphabet.deviations)
