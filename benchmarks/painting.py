"""Simulated brush strokes: short, gently bent lines that stay inside one class of a truth."""

import cv2
import numpy as np

from segtool.data.arrays import Array, UInt8

BRUSH = np.ones((3, 3), np.uint8)
LENGTH = 0.15  # of a stroke, as a share of the side of a square with the image's area
BEND = 0.06  # σ of the turn at each step, in radians
MARGIN = 6  # pixels that a painter keeps from a border, where the class is wide enough
TURNS = (0, 0.4, -0.4, 0.8, -0.8, 1.3, -1.3)  # tried in this order where a stroke meets the margin


def paint(truth: Array, count: int, seed: int, wrong: float = 0) -> UInt8:
    """Return `count` strokes for each class of `truth`. Each has another class's id with the probability `wrong`."""
    rng, slips = np.random.default_rng(seed).spawn(2)
    strokes, ids = np.zeros(truth.shape, np.uint8), np.unique(truth[truth > 0])
    for own in ids:
        depth = cv2.distanceTransform(np.pad(truth == own, 1).view(np.uint8), cv2.DIST_L2, 3)
        allowed = depth >= min(MARGIN, np.median(depth[depth > 0]))
        starts = np.argwhere(allowed)
        for _ in range(count):
            line = _walk(allowed, starts[rng.integers(len(starts))], round(LENGTH * truth.size**0.5), rng)
            value = slips.choice(ids[ids != own]) if len(ids) > 1 and slips.random() < wrong else own
            strokes[(cv2.dilate(line, BRUSH)[1:-1, 1:-1] > 0) & (truth == own)] = value
    return strokes


def _walk(allowed: Array, start: Array, steps: int, rng: np.random.Generator) -> UInt8:
    """Mark a path within `allowed`, whose outermost pixels are all False."""
    line, (y, x), heading = np.zeros(allowed.shape, np.uint8), start.tolist(), rng.uniform(0, 2 * np.pi)
    for bend in rng.normal(0, BEND, steps):
        line[round(y), round(x)] = 1
        for turn in TURNS:
            angle = heading + bend + turn
            if allowed[round(y + np.sin(angle)), round(x + np.cos(angle))]:
                y, x, heading = y + np.sin(angle), x + np.cos(angle), angle
                break
        else:
            heading += np.pi
    return line
