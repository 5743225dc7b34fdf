"""Parametric distributional clustering: EM on the bottleneck cost of eq. 4, under deterministic annealing."""

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.data.progress import Progress
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Mixtures, Solution
from segtool.numerics.gibbs import gibbs_weights
from segtool.settings.solvers import AnnealSettings, PdcSettings
from segtool.solvers.pdc.alphabet import adapt_means, bin_probabilities, fit_alphabet
from segtool.solvers.pdc.weights import improve_weights
from segtool.solvers.schedule import cool

UPDATES_PER_LETTER = 3  # the paper's c, for an M-step that has no earlier weights to start from


def anneal(
    sites: SiteHistograms,
    k: int,
    pdc: PdcSettings,
    schedule: AnnealSettings,
    progress: Progress,
) -> Solution:
    """Find k classes, or as many as there are distinct sites."""
    system = PdcSystem(sites, pdc)
    annealed = cool(system, sites, k, schedule, progress)
    system.restart(annealed.labels)
    table, offsets = system.scores()
    labels = (sites.flat @ table.reshape(len(table), -1).T + offsets).argmax(1).astype(np.int32)
    if not np.bincount(labels, minlength=len(table)).all():  # the model cannot tell some class from another
        labels = annealed.labels
    mixtures = Mixtures(system.alphabet.means, system.alphabet.deviations, system.weights, system.priors)
    return Solution(labels, table, offsets, annealed.trace, mixtures)


class PdcSystem:
    """The soft assignments q_iν, and the model that is fitted to them. A site counts as often as its weight says."""

    assignments: Float32  # (classes, sites), q_iν
    priors: Float32  # (classes,), p_ν
    weights: Float32  # (classes, channels, letters), p_α|ν

    def __init__(self, sites: SiteHistograms, settings: PdcSettings) -> None:
        self.sites, self.settings = sites, settings
        self.trade_off = float(sites.observations if settings.trade_off == "auto" else settings.trade_off)  # λ
        self.site_shares = sites.weights / sites.weights.sum()
        pooled = (self.site_shares @ sites.flat).reshape(sites.frequencies.shape[1:])
        self.alphabet = fit_alphabet(sites.binning, pooled, settings.letters)
        self.restart(np.zeros(len(sites), np.int32))

    def restart(self, labels: Int32) -> None:
        """Take these hard assignments, and fit the classes to them afresh."""
        self.assignments = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
        overlaps = np.matvec(self.alphabet.masses, self._counts())
        self.weights = (overlaps / overlaps.sum(2, keepdims=True)).astype(np.float32)
        self.maximise(UPDATES_PER_LETTER * self.settings.letters)

    def critical_temperature(self, variance: float) -> float:
        """Return the temperature at which eq. 6 starts to amplify a difference between two copies of a class."""
        return self.trade_off * variance

    def split(self, parents: Int32, shares: Float32) -> None:
        """Append a copy of each parent, with these shares of its assignments."""
        handed = self.assignments[parents] * shares
        self.assignments[parents] -= handed
        self.assignments = np.concatenate([self.assignments, handed])
        self.weights = np.concatenate([self.weights, self.weights[parents]])

    def sweep(self, temperature: float) -> float:
        """Do an M-step and an E-step, and return the free energy per site."""
        self.maximise(self.settings.pair_updates)
        return self.expect(temperature)

    def maximise(self, pair_updates: int) -> None:
        """Do the M-step: eq. 7 to 10."""
        counts = self._counts()
        self.priors = counts[:, 0].sum(1)  # eq. 7, since a site's bins sum to 1
        self.weights = improve_weights(self.weights, counts, self.alphabet.masses, pair_updates)
        if self.settings.adapt_means:
            self.alphabet = adapt_means(self.alphabet, self.weights, counts)

    def expect(self, temperature: float) -> float:
        """Do the E-step of eq. 6, and return the free energy per site that it reaches: eq. 5."""
        table, offsets = self.scores()
        self.assignments = (table.reshape(len(table), -1) / temperature) @ self.sites.flat.T
        self.assignments += offsets[:, None] / temperature
        return -temperature * float(gibbs_weights(self.assignments) @ self.site_shares)

    def scores(self) -> tuple[Float32, Float32]:
        """Return the table and the offsets for which h_iν of eq. 4 is table · frequencies + offsets."""
        table = np.log(bin_probabilities(self.weights, self.alphabet.masses).astype(np.float32, order="C"))
        return table * (self.trade_off * self.sites.channel_weights[:, None]), np.log(self.priors)

    def _counts(self) -> Float32:
        """Return Σ_i q_iν r_ij, scaled to sum to 1 in each channel. The M-step needs no more of the sites."""
        counts = (self.assignments * self.site_shares) @ self.sites.flat
        return counts.reshape(-1, *self.sites.frequencies.shape[1:])
