"""The equations of parametric distributional clustering, written literally."""

import numpy as np
from scipy import optimize, stats


def bin_masses(binning, means, deviations):
    """G_α(j), as (channels, letters, bins)."""
    masses = np.zeros((*means.shape, binning.bins))
    for channel, letter in np.ndindex(means.shape):
        gaussian = stats.norm(means[channel, letter], deviations[channel, letter])
        wraps = binning.circular[channel]
        bounds = np.array([0 if wraps else -np.inf, *binning.edges[channel], 1 if wraps else np.inf], float)
        for turn in range(-5, 6) if wraps else [0]:
            masses[channel, letter] += np.diff(gaussian.cdf(bounds + turn))
    return masses


def site_scores(sites, masses, weights, priors, trade_off):
    """h_iν of eq. 4, as (classes, sites)."""
    scores = np.zeros((len(priors), len(sites)))
    for label, site in np.ndindex(scores.shape):
        scores[label, site] = np.log(priors[label])
        for channel, j in np.ndindex(sites.frequencies.shape[1:]):
            probability = sum(weights[label, channel] * masses[channel, :, j])
            share = trade_off * sites.channel_weights[channel] * sites.frequencies[site, channel, j]
            scores[label, site] += share * np.log(probability)
    return scores


def assignments(scores, temperature):
    """Eq. 6."""
    weights = np.exp(scores / temperature)
    return weights / weights.sum(0)


def free_energy(scores, shares, site_weights, temperature):
    """Eq. 5, per site."""
    return np.average(-(shares * scores).sum(0) - temperature * stats.entropy(shares), weights=site_weights)


def priors(shares, site_weights):
    """Eq. 7."""
    return np.average(shares, axis=1, weights=site_weights)


def pair_update(weights, counts, masses):
    """Eq. 8 and 9 for the steepest pair of one class and channel."""
    slopes = masses @ (counts / (weights @ masses))
    first, second = slopes.argmax(), np.where(weights > 0, slopes, np.inf).argmin()
    room = weights[first] + weights[second]

    def with_first(value):
        changed = weights.astype(float)
        changed[first], changed[second] = value, room - value
        return changed

    def equation_8(value):
        return -sum(counts * (masses[first] - masses[second]) / (with_first(value) @ masses))

    return with_first(room if equation_8(room) <= 0 else optimize.bisect(equation_8, 0, room))


def log_likelihood(weights, counts, masses):
    return sum(counts[index] @ np.log(weights[index] @ masses[index[1]]) for index in np.ndindex(weights.shape[:2]))
