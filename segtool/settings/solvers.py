"""Settings of the two papers' solvers."""

from typing import Literal

from segtool.frozen import frozen
from segtool.settings.declaration import setting


@frozen
class AnnealSettings:
    """The cooling schedule that both solvers follow."""

    cooling: float = setting(
        0.3, "The next temperature, as a share of the next critical one or else of the last one.", low=0.05, high=0.99
    )
    sweeps: int = setting(2, "Sweeps over the sites at each temperature.", low=1, high=1000)
    split_together: float = setting(
        0.5, "Classes split at once if they gain this share of the best gain; 1 splits one at a time.", low=0, high=1
    )
    final_steps: int = setting(2, "Cooling steps after the last split.", low=1, high=1000)


@frozen
class PdcSettings:
    """Parametric distributional clustering."""

    letters: int = setting(8, "Gaussians in each channel's alphabet.", low=2, high=64)
    trade_off: float | Literal["auto"] = setting(
        "auto", "The bottleneck's λ in eq. 4; auto is the pixels in a site, as in eq. 6.", low=0.01, high=1e6
    )
    pair_updates: int = setting(4, "Pairs of mixture weights solved by eq. 8 in each M-step.", low=1, high=1000)
    adapt_means: bool = setting(False, "Move the means of the Gaussian alphabet by eq. 10.")


@frozen
class HierSettings:
    """Hierarchical pairwise clustering."""

    max_k: int = setting(24, "Leaves of the tree.", low=2, high=255)
    pairs_per_site: int | Literal["auto"] = setting(
        "auto",
        "Random pairs per site whose χ² is measured; auto is 150 or more, and all of few sites.",
        low=1,
        high=2000,
    )
    level_exponent: float = setting(0.0, "Eq. 4 weighs level k by w(k) = k to this power.", low=-4, high=4)
    precision: int = setting(4, "Binary digits of a soft assignment. Fewer make sweeps faster.", low=1, high=22)
