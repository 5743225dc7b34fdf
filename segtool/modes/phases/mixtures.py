"""From the solver's surplus of classes to a mixture of Gaussians for each number of phases.

A site's tone is its phase's, plus a scatter that all phases have in common, plus the site's own doubt. So a site near
an edge may lie far from its phase, and the tones between two phases need no phase of their own.
"""

import numpy as np

from segtool.data.arrays import Array, Float32
from segtool.frozen import frozen
from segtool.modes.phases.planes import squared_distances, whitening
from segtool.modes.phases.sites import Sites
from segtool.numerics.gibbs import gibbs_weights

STEPS = 4  # of EM, after each merge
SIZE_EXPONENT = 0.35  # of the sizes in the price of a merge. At 1 it is Ward's, which gives up small distinct phases
TINY = 1e-9


@frozen
class Mixture:
    """Some phases, as the sites show them."""

    tones: Array  # (phases, planes)
    masses: Array  # (phases,): the share of the area, in which a site counts as much as it is sure
    doubts: Array  # (phases,): the mean of the sites' doubts, weighted likewise
    metric: Array  # (planes, planes): tones times this have the same scatter in all directions
    variance: float  # that scatter
    likelihood: float  # the mean of its log over the area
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
    variance = sites.noise
    while True:
        if len(tones) <= most:
            mixtures.insert(0, fit_mixture(sites, tones, variance))
            tones, masses, variance = mixtures[0].tones, mixtures[0].masses, mixtures[0].variance
        if len(tones) == 1:
            return mixtures
        tones, masses = merged(tones, masses, *cheapest_merge(tones, masses))


def fit_mixture(sites: Sites, tones: Array, variance: float) -> Mixture:
    """Improve some tones by EM."""
    planes = tones.shape[1]
    metric, log_priors = np.eye(planes, dtype=np.float32), np.full((len(tones), 1), -np.log(len(tones)), np.float32)
    tones = tones.astype(np.float32)
    for _ in range(STEPS):
        distances, variances = squared_distances(tones @ metric, sites.tones @ metric), variance + sites.doubts
        memberships = log_priors - distances * (0.5 / variances)
        log_densities = gibbs_weights(memberships) - planes / 2 * np.log(variances)
        likelihood = float(sites.shares @ log_densities + np.linalg.slogdet(metric)[1])
        sureness = variance / variances
        weights = sites.shares * sureness
        masses = memberships @ weights + TINY
        tones = (memberships @ (weights[:, None] * sites.tones) + TINY * tones) / masses[:, None]
        log_priors = np.log(memberships @ sites.shares + TINY)[:, None]
        scatter_weights = weights * sureness / (weights @ sureness)
        variance = max(sites.noise, float(((memberships * distances) @ scatter_weights).sum()) / planes)
        if planes > 1:
            residuals = sites.tones - memberships.T @ tones
            metric = whitening(residuals.T * scatter_weights @ residuals).astype(np.float32)
    doubts = memberships @ (weights * sites.doubts) / masses
    return Mixture(tones, masses, doubts, metric, variance, likelihood, memberships)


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
