"""Plots of what a solver did: the course of its annealing, and how well its classes describe a site."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from segtool.data.arrays import Float64
from segtool.data.sites import SiteHistograms
from segtool.data.solution import Mixtures, Solution, Trace
from segtool.report.sheet import ACCENT, CHOSEN, FAINT, HEADER, Sheet, log_axis

WIDTH = 1200
PANELS_PER_ROW, PANEL_HEIGHT = 4, 170
MOST_CHANNELS = 24  # of a hyperspectral image, evenly chosen
CURVE_POINTS = 300


def trace_plot(name: str, trace: Trace) -> bytes:
    """Return a PNG of the temperature, the free energy and the number of classes at each sweep."""
    sheet = Sheet(WIDTH, 420, f"Annealing of {name}", "The solver's own classes, before any are merged.")
    sweeps = np.arange(len(trace.temperatures)) + 1
    series = {"temperature": trace.temperatures, "free energy per site": trace.free_energies}
    panels = []
    for place, (label, values) in enumerate((series | {"classes": trace.class_counts}).items()):
        axes = sheet.axes(90 + place * 390, HEADER + 14, 300, 270, "sweep", label)
        axes.plot(sweeps, values, ".-", color=ACCENT, drawstyle="steps-mid", markersize=4, linewidth=1.2)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        panels.append(axes)
    if np.any(trace.temperatures > 0):
        log_axis(panels[0], "y")
    panels[2].yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return sheet.png()


def histogram_plot(name: str, sites: SiteHistograms, solution: Solution, channel_names: Sequence[str]) -> bytes:
    """Return a PNG of a typical site of the solver's commonest class against that class, channel by channel."""
    site = typical_site(sites, solution)
    count = sites.frequencies.shape[1]
    channels = np.unique(np.linspace(0, count - 1, MOST_CHANNELS).round().astype(int))
    model = "the mean histogram" if solution.mixtures is None else "the Gaussian mixture"
    subtitle = f"Grey: a typical site of the solver's class with the most sites. Orange: {model} of that class."
    rows = -(-len(channels) // PANELS_PER_ROW)
    sheet = Sheet(WIDTH, HEADER + rows * PANEL_HEIGHT + 10, f"A site of {name} against its class", subtitle)
    for place, channel in enumerate(channels):
        left, top = 30 + place % PANELS_PER_ROW * 292, HEADER + place // PANELS_PER_ROW * PANEL_HEIGHT
        sheet.text(left, top + 4, channel_names[channel], size=9)
        draw_site(sheet.axes(left, top + 24, 260, PANEL_HEIGHT - 58), sites, solution, site, channel)
    return sheet.png()


def typical_site(sites: SiteHistograms, solution: Solution) -> int:
    """Return the site at the median distance from the mean of the class with the most sites.

    The class with the most area may be one region of a photograph, which is then its own mean.
    """
    members = np.flatnonzero(solution.labels == np.bincount(solution.labels).argmax())
    histograms = sites.frequencies[members]
    distances = np.abs(histograms - histograms.mean(axis=0)).sum(axis=(1, 2))
    return int(members[distances.argsort()[len(members) // 2]])


def draw_site(axes: Axes, sites: SiteHistograms, solution: Solution, site: int, channel: int) -> None:
    """Draw a site's histogram in one channel under its class's distribution, both as densities (PDC's Fig. 1)."""
    circular, label = bool(sites.binning.circular[channel]), solution.labels[site]
    edges = _drawn_edges(sites.binning.edges[channel].astype(np.float64), circular)
    widths = np.diff(edges)
    per_width = np.divide(1, widths, out=np.zeros_like(widths), where=widths > 0)
    axes.bar(edges[:-1], sites.frequencies[site, channel] * per_width, widths, align="edge", color=FAINT, ec="white")
    if solution.mixtures is None:
        members = solution.labels == label
        mean = np.average(sites.frequencies[members, channel], axis=0, weights=sites.weights[members])
        axes.stairs(mean * per_width, edges, color=CHOSEN, linewidth=1.8)
    else:
        values = np.linspace(edges[0], edges[-1], CURVE_POINTS)
        axes.plot(values, class_density(solution.mixtures, label, channel, values, circular), color=CHOSEN, lw=1.8)
    axes.set(yticks=[], xlim=(edges[0], edges[-1]))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.spines["left"].set_visible(False)


def class_density(mixtures: Mixtures, label: int, channel: int, values: Float64, circular: bool) -> Float64:
    """Return p(x | ν) = Σ_α p_α|ν g_α(x). Hue's Gaussians wrap around 0..1."""
    turns = np.array([-1, 0, 1] if circular else [0])[:, None, None]
    deviations = mixtures.deviations[channel]
    scores = (values[:, None] + turns - mixtures.means[channel]) / deviations
    gaussians = np.exp(-(scores**2) / 2).sum(axis=0) / (deviations * np.sqrt(2 * np.pi))
    return gaussians @ mixtures.weights[label, channel]


def _drawn_edges(inner: Float64, circular: bool) -> Float64:
    """The outer bins reach ±∞, and are drawn as wide as the widest other one."""
    if circular:
        return np.r_[0, inner, 1]
    width = np.diff(inner).max(initial=0) or 1
    return np.r_[inner[0] - width, inner, inner[-1] + width]
