"""The mode phases: a class is one tone or spectrum, however finely it is dispersed. A site is a few calm pixels."""

from segtool.modes.base import Mode
from segtool.modes.phases.fitting import fit
from segtool.modes.phases.labelling import alignment, check, halo, label
from segtool.modes.phases.parameters import PhaseParameters

PHASES = Mode(PhaseParameters, check, fit, label, halo, alignment)
