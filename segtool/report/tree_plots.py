"""Plots of Hier's tree: which levels are stable, and what they look like."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from segtool.data.arrays import Float64, UInt8
from segtool.data.hierarchy import Hierarchy, StableLevel, Validation
from segtool.report.overlay import tint
from segtool.report.palette import hex_colours
from segtool.report.pictures import fitted, resize_labels, resize_picture
from segtool.report.sheet import ACCENT, CHOSEN, FAINT, HEADER, MARGIN, MUTED, Sheet, log_axis

WIDTH = 1200
OPEN_END = 2  # a range of λ that has no end is drawn to this factor beyond its other end
THUMBNAIL, GAP, CAPTION = 220, 13, 26  # five thumbnails fill a row
TREE_HEIGHT = 260


def stability_plot(name: str, validation: Validation) -> bytes:
    """Return a PNG of the best k for each λ (Hofmann et al., Fig. 4), beside the costs from which it follows."""
    subtitle = f"A level is stable if it has the least cost + λ log k for some λ. Orange marks k = {validation.k}."
    sheet = Sheet(WIDTH, 520, f"Stable levels of {name}", subtitle)
    draw_ranges(sheet.axes(80, HEADER + 14, 620, 370), validation)
    _draw_costs(sheet.axes(800, HEADER + 14, 376, 370, "classes k", "cost per site"), validation)
    return sheet.png()


def draw_ranges(axes: Axes, validation: Validation) -> None:
    """Draw each stable level as a bar over its range of λ. The longer the bar, the more stable the level."""
    levels = sorted(validation.stable, key=lambda level: -level.k)
    ends = [level.lambda_low for level in levels if level.lambda_low > 0] or [1.0]
    left, right = min(ends) / OPEN_END, max(ends) * OPEN_END
    lows, highs = np.clip([(level.lambda_low, level.lambda_high) for level in levels], left, right).T
    ks = [level.k for level in levels]
    axes.plot(np.ravel([lows, highs], "F"), np.repeat(ks, 2), color=FAINT, linewidth=1, zorder=1)
    axes.hlines(ks, lows, highs, [_colour(level, validation) for level in levels], linewidth=5)
    for level, high in zip(levels, highs, strict=True):
        if level.stability is not None:
            colour = _colour(level, validation)
            axes.annotate(str(level.k), (high, level.k), (3, 2), textcoords="offset points", size=9, color=colour)
    axes.axhline(validation.k, color=CHOSEN, linewidth=0.8, linestyle=":", zorder=0)
    axes.set(xlim=(left, right), ylim=(0, validation.hierarchy.depth + 1))
    axes.set(xlabel="complexity weight λ", ylabel="best number of classes k")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    log_axis(axes, "x")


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
    sheet = Sheet(WIDTH, height, f"Tree of {name}", subtitle)
    _draw_tree(sheet.axes(MARGIN, HEADER, WIDTH - 2 * MARGIN, TREE_HEIGHT, "classes k"), validation, leaves, shown)
    for place, k in enumerate([1, *shown]):
        left, top = MARGIN + place % per_row * pitch, first_top + place // per_row * (rows + CAPTION + GAP)
        sheet.picture(left, top, picture if k == 1 else tint(picture, validation.hierarchy.levels[k - 1][leaves]))
        stability = stabilities.get(k)
        caption = f"k = {k}" + (f", stability {stability:.2f}" if stability is not None else "")
        sheet.text(left, top + rows + 5, caption, **({"color": CHOSEN, "weight": "bold"} if k == validation.k else {}))
    return sheet.png()


def _colour(level: StableLevel, validation: Validation) -> str:
    return CHOSEN if level.k == validation.k else FAINT if level.stability is None else ACCENT


def _draw_costs(axes: Axes, validation: Validation) -> None:
    """The stable levels are the corners of the lower hull of cost against log k."""
    costs = validation.hierarchy.costs
    hull = np.sort([level.k for level in validation.stable])
    axes.plot(np.arange(len(costs)) + 1, costs, "o", color=MUTED, markerfacecolor="white", markersize=4, label="level")
    axes.plot(hull, costs[hull - 1], "o-", color=ACCENT, markersize=5, linewidth=1, label="stable level")
    axes.plot(validation.k, costs[validation.k - 1], "o", color=CHOSEN, markersize=8)
    axes.set_xlim(0.9, 1.1 * max(len(costs), 2))
    axes.legend(frameon=False, loc="upper right", fontsize=9)
    log_axis(axes, "x")


def _draw_tree(axes: Axes, validation: Validation, leaves: UInt8, shown: Sequence[int]) -> None:
    hierarchy = validation.hierarchy
    areas = np.bincount(leaves.ravel(), minlength=hierarchy.depth + 1)[1:] / (np.count_nonzero(leaves) or 1)
    heights, palette = _branch_heights(hierarchy), hex_colours(hierarchy.depth)
    lines, colours, widths = [], [], []
    for k, classes in enumerate(hierarchy.levels[:, 1:], 1):
        for label, leaf in zip(*np.unique(classes, return_index=True), strict=True):
            before, now = heights[max(k - 2, 0), leaf], heights[k - 1, leaf]
            lines.append([(k - 0.7, before), (k - 0.3, now), (k + 0.3, now)])
            colours.append(palette[label])
            widths.append(1 + 9 * np.sqrt(areas[classes == label].sum()))
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths, capstyle="round", joinstyle="round"))
    axes.vlines(shown, -1, hierarchy.depth, [CHOSEN if k == validation.k else FAINT for k in shown], lw=1, zorder=0)
    axes.set(xlim=(0.2, hierarchy.depth + 0.5), ylim=(hierarchy.depth, -1), xticks=[1, *shown], yticks=[])
    axes.spines["left"].set_visible(False)


def _branch_heights(hierarchy: Hierarchy) -> Float64:
    """Return [k - 1, leaf - 1]: the middle of the leaves that share its class, in an order where no branches cross."""
    classes = hierarchy.levels[:, 1:]
    places = np.argsort(np.lexsort(classes[::-1]))
    return np.array([np.bincount(level, places)[level] / np.bincount(level)[level] for level in classes])
