"""The mode textures: a class is a look that fills a window. Its sites lie on a lattice, as in both papers."""

from segtool.modes.base import Mode
from segtool.modes.histograms import HistogramParameters
from segtool.modes.textures.fitting import fit
from segtool.modes.textures.labelling import alignment, check, halo, label

TEXTURES = Mode(HistogramParameters, check, fit, label, halo, alignment)
