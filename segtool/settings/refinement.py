"""Settings of the stages that follow the solvers."""

from dataclasses import dataclass

from segtool.settings.declaration import setting


@dataclass(frozen=True)
class RefineSettings:
    """The spatial prior, merging and borders. The paper presets switch them off."""

    prior: bool = setting(True, "Sharpen the solver's classes under a spatial prior.")
    merge: bool = setting(True, "Anneal to more classes than are wanted, then merge them.")
    borders: bool = setting(True, "Place borders to the pixel, not to the lattice of sites.")
    min_size: int = setting(0, "Regions of fewer pixels join their best neighbour.", low=0)
