"""Nested levels of tones, each numbered from dark to light."""

import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.modes.phases.mixtures import cheapest_merge, merged
from segtool.modes.phases.planes import squared_distances


def divide_phases(phase_tones: Array, tones: Array, masses: Array, count: int) -> tuple[Array, Array, Array]:
    """Share out the solver's classes among the phases as leaves. Return the tones, masses and phases of those.

    Every phase gets a leaf. There are `count` leaves if the solver found enough, and never fewer than the phases.
    """
    phases = squared_distances(tones, phase_tones).argmin(axis=1)
    bare = np.flatnonzero(np.bincount(phases, minlength=len(phase_tones)) == 0)
    tones, phases = np.concatenate([tones, phase_tones[bare]]), np.concatenate([phases, bare])
    masses = np.concatenate([masses, np.full(len(bare), masses.min())])
    while len(tones) > max(count, len(phase_tones)):
        first, second = cheapest_merge(tones, masses, phases)
        (tones, masses), phases = merged(tones, masses, first, second), np.delete(phases, second)
    return tones, masses, phases


def nested_levels(tones: Array, masses: Array, phases: Array, shades: Array) -> UInt8:
    """Return each leaf's id at each level, as (levels, leaves). Leaves merge into their phases before those merge."""
    levels, classes = np.empty((len(tones), len(tones)), np.uint8), np.arange(len(tones))
    leaf_masses, leaf_shades = masses, masses * shades
    for level in reversed(range(len(tones))):
        order = np.argsort(np.bincount(classes, leaf_shades) / np.bincount(classes, leaf_masses), kind="stable")
        levels[level] = np.argsort(order)[classes] + 1
        if level:
            first, second = cheapest_merge(tones, masses, phases)
            (tones, masses), phases = merged(tones, masses, first, second), np.delete(phases, second)
            classes = np.where(classes == second, first, classes - (classes > second))
    return levels
