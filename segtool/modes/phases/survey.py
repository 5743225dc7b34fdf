"""The first half of a fit: the solver's classes among a sample's sites, and the mixtures that they lead to."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from segtool.data.arrays import Array, Float32, Float64
from segtool.data.model import Method, SolverRun
from segtool.data.progress import Progress, silent
from segtool.data.raster import Tile
from segtool.frozen import frozen
from segtool.modes.phases.counting import count_scores
from segtool.modes.phases.mixtures import Mixture, mixtures_by_count
from segtool.modes.phases.parameters import Projection
from segtool.modes.phases.planes import principal_planes, project
from segtool.modes.phases.sites import Sites, find_sites, solver_sites
from segtool.settings.root import Settings
from segtool.solvers.solving import leaves_wanted, solve

MOST_CHOSEN = 12  # phases, where k is not given
SURPLUS = 4  # classes that the solver finds beyond a given k, so that a small one is among them


@frozen
class Survey:
    """What a sample's sites say of its phases."""

    projection: Projection
    planes: tuple[Float32, ...]  # each tile, projected
    sites: Sites
    solver_run: SolverRun
    solver_tones: Array  # (classes, planes), of the solver's own classes
    solver_masses: Array  # (classes,)
    mixtures: tuple[Mixture, ...]  # [k - 1] has k phases

    @cached_property
    def scores(self) -> Float64:
        """[k - 1] is the log-odds of k phases against one."""
        return count_scores(self.mixtures, self.sites.noise)


def survey(tiles: Sequence[Tile], method: Method, settings: Settings, progress: Progress = silent) -> Survey:
    """Let the solver find more classes than are wanted, and merge them."""
    rng = np.random.default_rng(settings.seed)
    projection = principal_planes(tiles)
    planes = tuple(project(tile, projection) for tile in tiles)
    sites = find_sites(planes, [tile.valid for tile in tiles], rng)
    histograms, site_tones = solver_sites(sites)
    most = MOST_CHOSEN if settings.k == "auto" else max(MOST_CHOSEN, settings.k + SURPLUS)
    count = max(most, leaves_wanted(method, settings))
    solution = solve(histograms, np.empty((0, 2), np.int32), count, method, settings, rng, progress).solution
    members = (solution.labels == np.arange(len(solution.offsets))[:, None]) * histograms.weights
    masses = members.sum(axis=1)
    tones = members @ site_tones / masses[:, None]
    mixtures = mixtures_by_count(sites, tones, masses, most)
    run = SolverRun(histograms, solution, tuple(f"component {plane + 1}" for plane in range(tones.shape[1])))
    return Survey(projection, planes, sites, run, tones, masses, tuple(mixtures))
