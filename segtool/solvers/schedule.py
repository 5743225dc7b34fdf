"""Deterministic annealing as both solvers do it: cool from one phase transition to the next, splitting classes."""

from typing import Protocol

import numpy as np

from segtool.data.arrays import Float32, Int32
from segtool.data.progress import Progress
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Trace
from segtool.frozen import frozen
from segtool.settings.solvers import AnnealSettings
from segtool.solvers.transitions import Spread, class_spread

LEAST_VARIANCE = 1e-12  # below this, sites differ by rounding alone
SPLIT_SHARPNESS = 2.0  # a site one deviation from the mean gives 98% of its share to its own side


class System(Protocol):
    """Soft assignments under one paper's cost. It starts with every site in one class."""

    assignments: Float32  # (classes, sites)

    def critical_temperature(self, variance: float) -> float:
        """Return the temperature below which a class with this principal variance splits."""

    def split(self, parents: Int32, shares: Float32) -> None:
        """Append a class for each parent, which hands it these (parents, sites) shares of its assignments."""

    def sweep(self, temperature: float) -> float:
        """Update every site once, and return the free energy per site."""


@frozen
class Annealed:
    """Hard classes, none of them empty, and the order in which they arose."""

    labels: Int32  # (sites,)
    origins: list[int]  # class ν split off from class origins[ν], which is older; origins[0] is 0
    trace: Trace


def cool(
    system: System,
    sites: SiteHistograms,
    k: int,
    schedule: AnnealSettings,
    progress: Progress,
) -> Annealed:
    """Anneal `system` to k classes, or to as many as there are distinct sites."""
    k = _distinct_sites(sites, k)
    origins, temperature = [0], np.inf
    history: list[tuple[float, float, int]] = []

    def settle() -> None:
        history.extend((temperature, system.sweep(temperature), len(origins)) for _ in range(schedule.sweeps))
        progress("annealing", len(origins), k)

    while len(origins) < k:
        labels = _likeliest(system.assignments)
        spread = class_spread(sites, labels, len(origins))
        parents = _ripe_classes(spread, schedule.split_together)[: k - len(origins)]
        if not len(parents):
            break
        system.split(parents, _soft_sides(spread, labels, parents))
        origins += parents.tolist()
        critical = system.critical_temperature(float(spread.variances[parents].min()))
        temperature = min(temperature, schedule.cooling * critical)
        settle()
    if len(origins) == 1:  # nothing splits, so any temperature gives the same class
        temperature = system.critical_temperature(1.0)
    for _ in range(schedule.final_steps):
        temperature = max(schedule.cooling * temperature, min(temperature, system.critical_temperature(LEAST_VARIANCE)))
        settle()
    labels, origins = _without_empty_classes(_likeliest(system.assignments), origins)
    _split_coldly(sites, labels, origins, k)
    temperatures, free_energies, class_counts = np.reshape(history, (-1, 3)).T
    return Annealed(labels, origins, Trace(temperatures, free_energies, class_counts.astype(np.int32)))


def _distinct_sites(sites: SiteHistograms, most: int) -> int:
    seen = set()
    for histograms in sites.flat:
        seen.add(histograms.tobytes())
        if len(seen) == most:
            break
    return len(seen)


def _likeliest(assignments: Float32) -> Int32:
    return assignments.argmax(0).astype(np.int32)


def _ripe_classes(spread: Spread, together: float) -> Int32:
    """Return the classes to split next, the best first.

    The gain is the critical temperature times the mass. By temperature alone, tiny classes of outliers would split
    again and again while a large class still held two textures.
    """
    gains = np.where(spread.variances > LEAST_VARIANCE, spread.variances * spread.masses, 0)
    ripe = np.count_nonzero((gains > 0) & (gains >= together * gains.max()))
    return np.argsort(-gains, kind="stable")[:ripe].astype(np.int32)


def _soft_sides(spread: Spread, labels: Int32, parents: Int32) -> Float32:
    """Return (parents, sites) shares that rise along each parent's axis, and are a half for other classes' sites."""
    deviations = np.sqrt(np.maximum(spread.variances, LEAST_VARIANCE))
    leanings = np.tanh(SPLIT_SHARPNESS * spread.positions / deviations[labels])
    return (1 + leanings * (labels == parents[:, None])) / 2


def _without_empty_classes(labels: Int32, origins: list[int]) -> tuple[Int32, list[int]]:
    """For each class that won no site, undo the last split in which it took part."""
    while not (sizes := np.bincount(labels, minlength=len(origins))).all():
        empty = int(sizes.argmin())
        undone = max((child for child, origin in enumerate(origins) if origin == empty), default=empty)
        renamed = np.insert(np.arange(len(origins) - 1, dtype=np.int32), undone, origins[undone])
        labels, origins = renamed[labels], renamed[np.delete(origins, undone)].tolist()
    return labels, origins


def _split_coldly(sites: SiteHistograms, labels: Int32, origins: list[int], k: int) -> None:
    """Make up for lost classes, in place, by splits at temperature 0, after which no sweep can empty a class."""
    while len(origins) < k:
        spread = class_spread(sites, labels, len(origins))
        parents = _ripe_classes(spread, 1)
        if not len(parents):
            return
        members = np.flatnonzero(labels == parents[0])
        positions = spread.positions[members]
        # Rounding can put the mean on the outermost site, and the cut must leave a site on each side.
        labels[members[(positions > 0) & (positions > positions.min()) | (positions == positions.max())]] = len(origins)
        origins.append(int(parents[0]))
