"""An image's channels side by side, each with the histograms of a few sites."""

import cv2
import numpy as np
from matplotlib.collections import LineCollection

from segtool.data.arrays import UInt8
from segtool.data.features import Features
from segtool.data.raster import Tile
from segtool.report.overlay import WHITE, display, stretch
from segtool.report.palette import class_colours, hex_colours
from segtool.report.pictures import fitted, resize_picture
from segtool.report.sheet import FAINT, HEADER, MARGIN, Sheet

COLUMNS, THUMBNAIL, GAP = 4, 280, 12
CAPTION, HISTOGRAM = 20, 44  # heights, above and below a thumbnail
MARKS = [1, 2, 4]  # the classes whose colours mark the sites; yellow would not show on white
UNLIKE_QUANTILE = 0.9  # the very farthest site is usually a corner or a highlight
MARK_RADIUS = 7


def contact_sheet(tile: Tile, features: Features) -> bytes:
    """Return a PNG of the image and of each channel, stretched to its own range."""
    shape = fitted(tile.shape, THUMBNAIL)
    pitch = CAPTION + shape[0] + HISTOGRAM + 2 * GAP
    rows = len(features.names) // COLUMNS + 1
    subtitle = "Below each channel: its histograms, lowest bin first, at the sites marked on the image."
    sheet = Sheet(2 * MARGIN + COLUMNS * (THUMBNAIL + GAP) - GAP, HEADER + rows * pitch, "Channels", subtitle)
    sites = _unlike_sites(features)
    sheet.text(MARGIN, HEADER, "image")
    sheet.picture(MARGIN, HEADER + CAPTION, _mark(resize_picture(display(tile), shape), sites, features))
    for channel, name in enumerate(features.names):
        row, column = divmod(channel + 1, COLUMNS)
        left, top = MARGIN + column * (THUMBNAIL + GAP), HEADER + row * pitch
        plane = np.ascontiguousarray(features.planes[..., channel : channel + 1])
        grey = resize_picture(stretch(plane, np.isfinite(plane[..., 0]), together=True), shape)
        sheet.text(left, top, name)
        sheet.picture(left, top + CAPTION, grey[..., None])
        base = top + CAPTION + shape[0] + 6 + HISTOGRAM
        histograms = np.array([features.histograms[site][channel] for site in sites])
        heights = np.repeat(histograms, 2, axis=1) * HISTOGRAM / (histograms.max() or 1)
        places = left + np.repeat(np.linspace(0, THUMBNAIL, histograms.shape[1] + 1), 2)[1:-1]
        lines = [np.column_stack([places, base - height]) for height in (0 * places, *heights)]
        colours = [FAINT, *np.take(hex_colours(max(MARKS)), MARKS)]
        sheet.figure.add_artist(LineCollection(lines, colors=colours, linewidths=1.5, transform=sheet.pixels))
    return sheet.png()


def _unlike_sites(features: Features) -> list[tuple[int, int]]:
    """Choose sites that have data, each far from the mean and from those before it."""
    places = np.argwhere(features.histograms[:, :, 0].any(axis=2))
    histograms = features.histograms[*places.T]
    gaps, last, sites = np.full(len(places), np.inf), histograms.mean(axis=0), []
    for _ in MARKS:
        gaps = np.minimum(gaps, np.abs(histograms - last).sum(axis=(1, 2)))
        site = gaps.argsort()[int(UNLIKE_QUANTILE * len(gaps))]
        sites.append(tuple(places[site]))
        last = histograms[site]
    return sites


def _mark(picture: UInt8, sites: list[tuple[int, int]], features: Features) -> UInt8:
    pixels_per_site = features.spacing * max(picture.shape[:2]) / max(features.planes.shape[:2])
    for (row, column), colour in zip(sites, class_colours(max(MARKS))[MARKS], strict=True):
        centre = round((column + 0.5) * pixels_per_site), round((row + 0.5) * pixels_per_site)
        cv2.circle(picture, centre, MARK_RADIUS + 2, WHITE, cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, centre, MARK_RADIUS, colour.tolist(), cv2.FILLED, cv2.LINE_AA)
    return picture
