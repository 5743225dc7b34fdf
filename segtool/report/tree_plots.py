"""Plots of Hier's tree: which levels are stable, and what they look like."""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Float64, UInt8
from segtool.data.hierarchy import Hierarchy, StableLevel, Validation
from segtool.report.chart import ACCENT, CHOSEN, FAINT, HEADER, INK, MARGIN, MUTED, Axis, Chart
from segtool.report.overlay import tint
from segtool.report.palette import hex_colours
from segtool.report.pictures import encode, fitted, resize_labels, resize_picture

WIDTH = 1200
OPEN_END = 2  # a range of λ that has no end is drawn to this factor beyond its other end
THUMBNAIL, GAP, CAPTION = 220, 13, 26  # five thumbnails fill a row
TREE_HEIGHT = 260


def stability_plot(name: str, validation: Validation) -> bytes:
    """Return a PNG of the best k for each λ (Hofmann et al., Fig. 4), beside the costs from which it follows."""
    subtitle = (
        f"A level is stable if it has the least cost + λ log k for some λ. Orange marks k = {validation.k}. "
        "Outside paper-hier, the costs and ranges only picture the evidence for each k."
    )
    chart = Chart(WIDTH, 520, f"Stable levels of {name}", subtitle)
    chart.picture(20, HEADER, ranges_picture(validation, 700, 440))
    _draw_costs(chart, validation)
    return encode(chart.pixels(), ".png")


def ranges_picture(validation: Validation, width: int, height: int) -> UInt8:
    """Draw each stable level as a bar over its range of λ. The longer the bar, the more stable the level."""
    levels = sorted(validation.stable, key=lambda level: -level.k)
    ends = [level.lambda_low for level in levels if level.lambda_low > 0] or [1.0]
    x = Axis("complexity weight λ", min(ends) / OPEN_END, max(ends) * OPEN_END, 60, width - 20, log=True)
    y = Axis("best number of classes k", 0, validation.hierarchy.depth + 1, height - 56, 30, least_step=1)
    chart, bars = Chart(width, height), x.place([(level.lambda_low, level.lambda_high) for level in levels])
    chart.frame(x, y)
    chart.line(bars.ravel(), y.place([level.k for level in levels]).repeat(2), FAINT)
    for level, bar in zip(levels, bars, strict=True):
        chart.line(bar, y.place(level.k), _colour(level, validation), 5)
        if level.stability is not None or level.k == validation.k:
            chart.text(bar.mean(), float(y.place(level.k)) - 5, str(level.k), _colour(level, validation), "md")
    return chart.pixels()


def tree_plot(name: str, validation: Validation, picture: UInt8, leaves: UInt8) -> bytes:
    """Return a PNG of the tree, with the picture below it as cut at each stable level and at the chosen one."""
    stabilities = {level.k: level.stability for level in validation.stable}
    shown = sorted({*stabilities, validation.k} - {1})
    rows, cols = fitted(picture.shape, THUMBNAIL)
    picture, leaves = resize_picture(picture, (rows, cols)), resize_labels(leaves, (rows, cols))
    per_row, first_top = (WIDTH - 2 * MARGIN + GAP) // (cols + GAP), HEADER + TREE_HEIGHT + 70
    per_row = min(per_row, 6)  # a narrow thumbnail's caption is wider than it is
    pitch = (WIDTH - 2 * MARGIN + GAP) // per_row
    height = first_top + (len(shown) // per_row + 1) * (rows + CAPTION + GAP)
    subtitle = "Each step to the right splits one class. A branch is as thick as its class is large."
    chart = Chart(WIDTH, height, f"Tree of {name}", subtitle)
    _draw_tree(chart, validation, leaves, shown)
    for place, k in enumerate([1, *shown]):
        left, top = MARGIN + place % per_row * pitch, first_top + place // per_row * (rows + CAPTION + GAP)
        chart.picture(left, top, picture if k == 1 else tint(picture, validation.hierarchy.levels[k - 1][leaves]))
        stability = stabilities.get(k)
        caption = f"k = {k}" + (f", stability {stability:.2f}" if stability is not None else "")
        chart.text(left, top + rows + 5, caption, CHOSEN if k == validation.k else INK, bold=k == validation.k)
    return encode(chart.pixels(), ".png")


def _colour(level: StableLevel, validation: Validation) -> str:
    return CHOSEN if level.k == validation.k else FAINT if level.stability is None else ACCENT


def _draw_costs(chart: Chart, validation: Validation) -> None:
    """The stable levels are the corners of the lower hull of cost against log k."""
    costs = validation.hierarchy.costs
    room = 0.05 * np.ptp(costs) or 1
    x = Axis("classes k", 0.9, 1.1 * max(len(costs), 2), 800, WIDTH - MARGIN, log=True)
    y = Axis("cost; stable levels are blue", costs.min() - room, costs.max() + room, HEADER + 384, HEADER + 30)
    chart.frame(x, y)
    xs, ys = x.place(np.arange(len(costs)) + 1), y.place(costs)
    hull = np.sort([level.k for level in validation.stable]) - 1
    chart.line(xs[hull], ys[hull], ACCENT)
    for levels, colour, size in ((range(len(costs)), MUTED, 3), (hull, ACCENT, 7), ([validation.k - 1], CHOSEN, 10)):
        for level in levels:
            chart.line(xs[level], ys[level], colour, size)


def _draw_tree(chart: Chart, validation: Validation, leaves: UInt8, shown: Sequence[int]) -> None:
    hierarchy = validation.hierarchy
    x = Axis("classes k", 0.2, hierarchy.depth + 0.5, MARGIN, WIDTH - MARGIN)
    y = Axis("", -1, hierarchy.depth, HEADER, HEADER + TREE_HEIGHT)
    for k in (1, *shown):
        chart.line(x.place(k), [y.start, y.end], CHOSEN if k == validation.k else FAINT)
        chart.text(float(x.place(k)), y.end + 7, str(k), MUTED, "ma", 12)
    chart.text(WIDTH / 2, y.end + 27, x.name, anchor="ma")
    areas = np.bincount(leaves.ravel(), minlength=hierarchy.depth + 1)[1:] / (np.count_nonzero(leaves) or 1)
    heights, palette = y.place(_branch_heights(hierarchy)), hex_colours(hierarchy.depth)
    for k, classes in enumerate(hierarchy.levels[:, 1:], 1):
        xs, widths = x.place([k - 0.7, k - 0.3, k + 0.3]), 1 + 12 * np.sqrt(np.bincount(classes, areas))
        for label, leaf in zip(*np.unique(classes, return_index=True), strict=True):
            chart.line(xs, heights[[max(k - 2, 0), k - 1, k - 1], leaf], palette[label], widths[label])


def _branch_heights(hierarchy: Hierarchy) -> Float64:
    """Return [k - 1, leaf - 1]: the middle of the leaves that share its class, in an order where no branches cross."""
    classes = hierarchy.levels[:, 1:]
    places = np.argsort(np.lexsort(classes[::-1]))
    return np.array([np.bincount(level, places)[level] / np.bincount(level)[level] for level in classes])
