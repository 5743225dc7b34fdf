"""The mode guided: a class is whatever the user painted. The strokes choose the grain, from pixels to textures."""

from segtool.modes.base import Mode
from segtool.modes.guided.fitting import fit
from segtool.modes.guided.labelling import alignment, halo, label
from segtool.modes.guided.parameters import GuidedParameters, check

GUIDED = Mode(GuidedParameters, check, fit, label, halo, alignment)
