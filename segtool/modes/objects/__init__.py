"""The mode objects, for photographs and graphics: a class is made of regions that edges bound."""

from segtool.modes.base import Mode
from segtool.modes.histograms import HistogramParameters
from segtool.modes.objects.fitting import check, fit, label

OBJECTS = Mode(HistogramParameters, check, fit, label, halo=lambda _: 0, alignment=lambda _: 1, whole_images=True)
