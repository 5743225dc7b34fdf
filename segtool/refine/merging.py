"""Joining the solver's many classes, pair by pair."""

from dataclasses import dataclass

import numpy as np

from segtool.data.arrays import Float64, Int32, UInt8
from segtool.data.features import Cells
from segtool.refine.lattice import interior, memberships


@dataclass(frozen=True)
class Merges:
    """A tree over the classes."""

    ancestors: Int32
    prices: Float64  # [k - 1]: of going from k + 1 classes to k


def merge_classes(cells: Cells, labels: UInt8) -> Merges:
    """Join the cheapest pair of classes until one is left."""
    count = int(labels.max())
    members = memberships(labels, count).reshape(count, -1) * np.where(interior(labels), 1, 0.05).ravel()
    mass = members.sum(1)
    sums = members @ cells.matrix.T
    owner, ancestors, prices = np.arange(count), [np.arange(count)], []
    for _ in range(count - 1):
        means = np.sqrt(sums / mass[:, None])
        price = ((means[:, None] - means) ** 2).sum(2) * np.outer(mass, mass) / (mass[:, None] + mass) / labels.size
        keep, drop = sorted(np.unravel_index((price + np.diag(np.full(len(mass), np.inf))).argmin(), price.shape))
        prices.append(price[keep, drop])
        sums[keep] += sums[drop]
        mass[keep] += mass[drop]
        sums, mass = np.delete(sums, drop, 0), np.delete(mass, drop)
        owner = np.where(owner == drop, keep, owner - (owner > drop))
        ancestors.append(owner)
    return Merges(np.array(ancestors[::-1], np.int32), np.array(prices[::-1]))


def likely_counts(merges: Merges) -> tuple[int, ...]:
    """Return the numbers of classes, the likeliest first."""
    return (1 + int((merges.prices > 0.01).sum()),)
