"""Settings of the two papers' solvers."""

from dataclasses import dataclass

from segtool.settings.declaration import setting


@dataclass(frozen=True)
class AnnealSettings:
    """The cooling schedule that both solvers follow."""

    cooling: float = setting(0.6, "Factor by which the temperature falls at each step.", low=0.05, high=0.99)


@dataclass(frozen=True)
class PdcSettings:
    """Parametric distributional clustering."""

    adapt_means: bool = setting(False, "Move the means of the Gaussian alphabet by eq. 10.")


@dataclass(frozen=True)
class HierSettings:
    """Hierarchical pairwise clustering."""

    max_k: int = setting(24, "Leaves of the tree.", low=2, high=255)
