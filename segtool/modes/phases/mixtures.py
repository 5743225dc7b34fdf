"""From the solver's surplus of classes to a mixture of Gaussians for each number of phases.

A site's tone is its phase's, plus a scatter that all phases have in common, plus the site's own doubt. So a site near
an edge may lie far from its phase, and the tones between two phases need no phase of their own.
"""

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.frozen import frozen
from segtool.modes.phases.planes import squared_distances, whitening
from segtool.modes.phases.sites import Sites
from segtool.numerics.compiler import kernel
from segtool.numerics.gibbs import gibbs_weights

STEPS = 4  # of EM, after each merge
SIZE_EXPONENT = 0.35  # of the sizes in the price of a merge. At 1 it is Ward's, which gives up small distinct phases
TEMPERATURE = np.float32(0.5)  # of the E-step. At 1, phases that overlap fall together and one is wasted
PLAINLY_APART = 5.0  # a separation at which hardly any site lies between two phases
TINY = np.float32(1e-9)


@frozen
class Mixture:
    """Some phases, as the sites show them."""

    tones: Array  # (phases, planes)
    areas: Array  # (phases,): the share of the area
    masses: Array  # (phases,): the same, in which a site counts as much as it is sure
    doubts: Array  # (phases,): the mean of the sites' doubts, weighted likewise
    metric: Array  # (planes, planes): tones times this have the same scatter in all directions
    variance: float  # that scatter
    likelihood: float  # the mean of its log over the area, at the E-step's temperature
    memberships: Float32  # (phases, sites)

    @property
    def separation(self) -> float:
        """The least distance between two phases, in units of their joint scatter and doubt. It is 0 for one phase."""
        if len(self.tones) == 1:
            return 0.0
        even, variances = self.tones @ self.metric, self.variance + self.doubts
        ratios = squared_distances(even, even) / (variances[:, None] + variances)
        return float(np.sqrt(ratios[np.triu_indices(len(even), 1)].min()))


def mixtures_by_count(sites: Sites, tones: Array, masses: Array, most: int) -> list[Mixture]:
    """Merge some classes one by one, and return the mixtures of 1, 2... up to `most` phases."""
    mixtures: list[Mixture] = []
    variance, metric = sites.noise, np.eye(tones.shape[1])
    while True:
        if len(tones) <= most:
            mixtures.insert(0, mixture := fit_mixture(sites, tones, masses, variance, metric))
            tones, masses, variance, metric = mixture.tones, mixture.masses, mixture.variance, mixture.metric
        if len(tones) == 1:
            return mixtures
        tones, masses = merged(tones, masses, *cheapest_merge(tones, masses))


def fit_mixture(sites: Sites, tones: Array, masses: Array, variance: float, metric: Array) -> Mixture:
    """Improve a mixture by EM under one metric, and then improve the metric."""
    planes, areas = tones.shape[1], masses / masses.sum()
    seen, even = (np.array(each, np.float32, order="C") for each in (metric @ sites.tones.T, tones @ metric))
    memberships, sums = np.empty((len(tones), len(sites.tones)), np.float32), np.empty((4, len(tones)), np.float32)
    for _ in range(STEPS):
        variances = np.float32(variance) + sites.doubts
        _log_joint(seen, even, np.log(areas, dtype=np.float32), variances, memberships)
        log_densities, sureness = gibbs_weights(memberships), np.float32(variance) / variances
        _moments(seen, memberships, sites.shares, sureness, even, sums)
        areas, masses, scatter_masses, scatters = sums + TINY
        variance = max(sites.noise, float((scatters - TINY).sum() / scatter_masses.sum())) / planes
    likelihood = sites.shares @ (log_densities - planes / 2 * np.log(variances))
    doubts = memberships @ (sites.shares * sureness * sites.doubts) / masses
    if planes == 1:
        return Mixture(even, areas, masses, doubts, metric, variance, float(likelihood), memberships)
    tones, likelihood = even @ np.linalg.inv(metric), likelihood + np.linalg.slogdet(metric)[1]
    residuals = sites.tones - memberships.T @ tones.astype(np.float32)
    metric = whitening(residuals.T * (sites.shares * sureness**2) @ residuals)
    return Mixture(tones, areas, masses, doubts, metric, variance, float(likelihood), memberships)


@kernel("void(f4[:, ::1], f4[:, ::1], f4[::1], f4[::1], f4[:, ::1])")
def _log_joint(seen: Float32, tones: Float32, log_priors: Float32, variances: Float32, scores: Float32) -> None:
    """The E-step's (phases, sites) scores for (planes, sites) tones, divided by the temperature."""
    for phase in range(len(tones)):
        score = scores[phase]
        for site in range(len(score)):
            score[site] = 0
        for plane in range(len(seen)):
            values, level = seen[plane], tones[phase, plane]
            for site in range(len(score)):
                score[site] += (values[site] - level) ** 2
        for site in range(len(score)):
            score[site] = (log_priors[phase] - np.float32(0.5) * score[site] / variances[site]) / TEMPERATURE


@kernel("void(f4[:, ::1], f4[:, ::1], f4[::1], f4[::1], f4[:, ::1], f4[:, ::1])")
def _moments(
    seen: Float32, memberships: Float32, shares: Float32, sureness: Float32, tones: Float32, sums: Float32
) -> None:
    """The M-step. It moves the tones, and sums each phase's shares times sureness⁰, ¹ and ², and its scatter."""
    for phase in range(len(tones)):
        member = memberships[phase]
        area = mass = scatter_mass = scatter = np.float32(0)
        for site in range(len(member)):
            share = member[site] * shares[site]
            area += share
            mass += share * sureness[site]
            scatter_mass += share * sureness[site] ** 2
        for plane in range(len(seen)):
            values, level, pull = seen[plane], tones[phase, plane], np.float32(0)
            for site in range(len(member)):
                moment = member[site] * shares[site] * sureness[site] * (values[site] - level)
                pull += moment
                scatter += moment * sureness[site] * (values[site] - level)
            tones[phase, plane] += pull / (mass + TINY)
        sums[0, phase], sums[1, phase], sums[2, phase], sums[3, phase] = area, mass, scatter_mass, scatter


def cheapest_merge(tones: Array, masses: Array, groups: Array | None = None) -> tuple[int, int]:
    """Return two classes, the earlier first. They are of one group, as long as any group has two."""
    prices = squared_distances(tones, tones) * (masses[:, None] * masses / (masses[:, None] + masses)) ** SIZE_EXPONENT
    np.fill_diagonal(prices, np.inf)
    if groups is not None and len(set(groups.tolist())) < len(groups):
        prices[groups[:, None] != groups] = np.inf
    first, second = sorted(divmod(int(prices.argmin()), len(prices)))
    return first, second


def merged(tones: Array, masses: Array, first: int, second: int) -> tuple[Array, Array]:
    """Return the tones and masses after the second class has joined the first."""
    tones, masses = tones.copy(), masses.copy()
    masses[first] += masses[second]
    tones[first] += (tones[second] - tones[first]) * (masses[second] / masses[first])
    others = np.arange(len(tones)) != second
    return tones[others], masses[others]
