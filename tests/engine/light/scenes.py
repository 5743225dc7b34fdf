"""Small pictures with exact truth, and the light stage's view of an array."""

import cv2
import numpy as np

import segtool
from segtool.data.windows import read_all
from segtool.engine.light import light_images
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster


def lit(image, mask=None, **settings):
    chosen = InputSettings(**settings)
    return light_images([array_raster(image, chosen, mask)], chosen, surround=True)[0]


def shares(image, mask=None, **settings):
    tile = read_all(lit(image, mask, **settings))
    return tile.pixels / tile.white


def error(result, truth):
    return segtool.score(result, truth, match="each").error


def bands(tones, noise, seed=0, side=192):
    """Flat tones side by side, and their truth."""
    truth = np.broadcast_to(np.arange(side) * len(tones) // side, (side, side))
    image = np.asarray(tones, float)[truth]
    return image + np.random.default_rng(seed).normal(0, noise, image.shape), truth


def smooth_field(seed, sigma, side=256):
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(side, side)), (0, 0), sigma)
    return field / field.std()


def phases(seed, cuts=(-0.4, 0.6), tones=(70, 125, 190), side=256):
    """Finely mixed flat tones, blurred and noisy, and their truth."""
    truth = np.digitize(smooth_field(seed, 6, side), cuts)
    image = cv2.GaussianBlur(np.take(tones, truth).astype(float), (0, 0), 0.8)
    return as_bytes(image + np.random.default_rng(seed).normal(0, 5, image.shape)), truth


def textures(seed, classes=(0, 1, 2), side=256):
    """Blotches, stripes and fine grain of different tones, in wedges around a random centre, and their truth."""
    rng = np.random.default_rng(seed)
    rows, cols = np.indices((side, side))
    row, col = rng.uniform(0.4, 0.6, 2) * side
    turns = (np.arctan2(rows - row, cols - col) / (2 * np.pi) + rng.random()) % 1
    truth = np.take(classes, (turns * len(classes)).astype(int))
    looks = [
        100 + 22 * smooth_field(seed, 1.5, side),
        125 + 35 * np.sin(0.9 * cols),
        150 + 20 * smooth_field(seed + 1, 0.5, side),
    ]
    return as_bytes(np.choose(truth, looks) + rng.normal(0, 4, truth.shape)), truth


def objects(seed, side=256):
    """A coloured disc and a box on a ground, each a little mottled, and their truth."""
    rng = np.random.default_rng(seed)
    truth = np.zeros((side, side), np.uint8)
    cv2.rectangle(truth, rng.integers(15, 40, 2).tolist(), rng.integers(100, 130, 2).tolist(), 1, -1)
    cv2.circle(truth, rng.integers(175, 195, 2).tolist(), 55, 2, -1)
    image = (
        np.array([(90, 130, 70), (190, 80, 60), (110, 140, 200)])[truth] + 4 * smooth_field(seed, 3, side)[..., None]
    )
    return as_bytes(cv2.GaussianBlur(image, (0, 0), 0.8) + rng.normal(0, 2, image.shape)), truth


def strokes(truth):
    """Lines across the picture, broken where they come near a border."""
    ids, square = truth.astype(np.uint8) + 1, np.ones((5, 5), np.uint8)
    lines = np.arange(len(ids))[:, None] % 64 // 3 == 9
    return ids * lines * (cv2.erode(ids, square) == cv2.dilate(ids, square))


def as_bytes(image):
    return np.clip(np.rint(image), 0, 255).astype(np.uint8)
