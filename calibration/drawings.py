"""Images that are drawn with their truth, so that the choice of mode also learns kinds for which there is no data."""

from collections.abc import Sequence
from string import ascii_lowercase

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.mosaics import SAMPLES, Mosaic, compose, read_picture, with_variants
from segtool.data.arrays import Array, Bool, Float32, UInt8

Shape = tuple[int, int]
Drawing = tuple[UInt8, UInt8]
"""An image of (rows, cols, bands), and its classes from 1."""


def phases(rng: Generator) -> Drawing:
    """Two to four flat tones, finely dispersed, under blur and anything from no noise to a great deal."""
    shape, count = _shape(rng, least=56), int(rng.choice([2, 2, 3, 4]))
    truth = np.zeros(shape, np.uint8)
    layout = (_blobs, _particles, _particles, _lamellae, _veins, _writing)[rng.integers(6)]
    count = 2 if layout is _writing and rng.random() < 0.7 else count
    for phase in range(1, count):
        truth[layout(shape, rng)] = phase
    if layout is _writing or rng.random() < 0.25:  # they leave a margin, or keep to some parts
        truth *= _inside_margins(shape, rng) if layout is _writing or rng.random() < 0.4 else _clumps(shape, rng)
    return _photographed(truth, _tones(count, rng), rng, most_noise=0.45), truth + 1


def grains(rng: Generator, plates: Sequence[UInt8]) -> Drawing:
    """Two or three dispersed phases, each with a real texture of its own, as in a section of rock or tissue."""
    shape, count = _shape(rng), int(rng.choice([2, 2, 3]))
    truth, layout = np.zeros(shape, np.uint8), (_blobs, _particles, _veins)[rng.integers(3)]
    for phase in range(1, count):
        truth[layout(shape, rng)] = phase
    tones = _tones(count, rng)
    image = tones[truth]
    for phase in range(count):
        texture = _covering(plates[rng.integers(len(plates))], shape, rng).image
        contrast = _between(0.08, 0.45, rng) * _least_gap(tones) / np.sqrt(tones.shape[1]) / texture.std()
        image[truth == phase] += contrast * (texture[truth == phase, None] - texture.mean())
    return _bytes(_blurred(image, rng.uniform(0.3, 1)) + rng.normal(0, 2, image.shape)), truth + 1


def page(rng: Generator) -> Drawing:
    """Small print with soft edges, as a screen or a scanner gives it."""
    rows, cols = rng.integers(200, 560, 2).tolist()
    marks = _writing((2 * rows, 2 * cols), rng, least=0.6, most=1.6) & _inside_margins((2 * rows, 2 * cols), rng)
    ink = cv2.resize(np.float32(marks), (cols, rows), interpolation=cv2.INTER_AREA)
    paper, black = rng.permutation([rng.uniform(190, 255), rng.uniform(0, 80)])
    noise = rng.normal(0, rng.choice([0, _between(1, 10, rng)], p=[0.3, 0.7]), ink.shape)
    return _bytes(np.atleast_3d(paper + (black - paper) * ink + noise)), np.uint8(1 + (ink >= 0.5))


def patterns(rng: Generator) -> Drawing:
    """A test image of two to four made-up textures, which may differ in nothing but direction or period."""
    shape, count = _shape(rng), int(rng.choice([2, 2, 3, 4]))
    rows, cols = np.indices(shape)
    waves = [2 * np.pi * along / period for along in (rows, cols, rows + cols, rows - cols) for period in (4, 8)]
    stretch, sharpness, contrast = rng.choice([1, 1, 0.8, 1.25, 1.5]), rng.choice([0.3, 8]), rng.uniform(40, 110)
    shapes = [np.tanh(sharpness * np.sin(wave / stretch + 0.3)) / np.tanh(sharpness) for wave in waves]
    shapes += [shapes[0] * shapes[2], shapes[1] * shapes[3], rng.uniform(-1, 1, shape)]
    if rng.random() < 0.5:
        truth = compose([np.zeros(shape, np.uint8)] * count, int(rng.integers(2**31)), count, shape).truth - 1
    else:
        truth = cols * count // shape[1]
    image = 128 + contrast * np.choose(truth, [shapes[index] for index in rng.choice(len(shapes), count, False)])
    return _bytes(np.atleast_3d(image + rng.normal(0, rng.choice([0, 3, 10]), shape))), np.uint8(truth + 1)


def graphics(rng: Generator) -> Drawing:
    """Large plain areas with a few small shapes on them."""
    shape, areas = _shape(rng, least=56), int(rng.integers(1, 5))
    truth = compose([np.zeros(shape, np.uint8)] * areas, int(rng.integers(2**31)), areas, shape).truth - 1
    count = areas + int(rng.integers(areas == 1, 3))
    for label in np.repeat(np.arange(areas, count), rng.integers(1, 4)).tolist():
        (row, col), radius = rng.integers(shape).tolist(), int(_between(8, min(shape) / 3, rng))
        if rng.random() < 0.5:
            cv2.circle(truth, (col, row), radius, label, -1)
        else:
            cv2.rectangle(truth, (col - radius, row - radius // 2), (col + radius, row + radius // 2), label, -1)
    return _photographed(truth, _tones(count, rng), rng, most_noise=0.2), truth + 1


def land(rng: Generator) -> Drawing:
    """Land cover from above: patches of every size, each kind with its own spectrum and roughness.

    Some scenes have a calm sea, and some have clouds or towns: bright specks that come in swarms.
    """
    shape, count, bands = _shape(rng, least=200), int(rng.integers(2, 5)), int(rng.choice([1, 3, 3, 3, 4, 6]))
    slope = rng.uniform(-0.3, 0.5)
    truth = np.argmax([_fractal(shape, slope, rng) + rng.normal(0, 0.5) for _ in range(count)], axis=0)
    spectra = rng.permutation(np.linspace(50, 50 + rng.uniform(40, 110), count))[:, None] + rng.normal(
        0, 14, (count, bands)
    )
    roughness = np.exp(rng.uniform(np.log(3), np.log(18), count))
    image = spectra[truth].astype(np.float32)
    for gains in (np.ones(bands), rng.normal(0, 0.5, bands)):
        image += (roughness[truth] * _fractal(shape, rng.uniform(-0.4, 0.1), rng))[..., None] * gains
    if rng.random() < 0.6:
        water = _fractal(shape, 1, rng) > rng.uniform(-0.6, 1.8)
        depths = _fractal(shape, 1.2, rng)[..., None] * rng.uniform(0, 9, bands)
        image[water], truth[water] = (rng.uniform(10, 45, bands) + depths)[water], count
    if rng.random() < 0.7:
        cover = np.clip(2 * (_fractal(shape, rng.uniform(-0.2, 0.4), rng) - rng.uniform(0.7, 1.6)), 0, 1)
        image += cover[..., None] * (rng.uniform(190, 280) - image)
        truth[cover > 0.5] = count + 1
    return _bytes(_blurred(image, rng.uniform(0.2, 0.8)) + rng.normal(0, 1, image.shape)), np.uint8(truth + 1)


def mosaic(rng: Generator, plates: Sequence[UInt8]) -> Drawing:
    """Two or more textures, real or made up, in grey or in colour."""
    shape, count = _shape(rng, least=224), int(rng.choice([2, 2, 3, 3, 4, 5, 6, 8, 11]))
    if rng.random() < 0.3:
        textures = [_pattern(shape, rng) for _ in range(count)]
    else:
        varied = with_variants(plates, count)
        textures = [varied[index] for index in rng.choice(len(varied), count, replace=False)]
        if rng.random() < 0.6:
            textures = [_seen_anew(texture, rng) for texture in textures]
    if rng.random() < 0.4:
        textures = [_tinted(texture, rng) for texture in textures]
    drawn = compose(textures, int(rng.integers(2**31)), count, shape)
    return np.atleast_3d(drawn.image), drawn.truth


def plate(rng: Generator, plates: Sequence[UInt8]) -> Drawing:
    """One real texture, which may be tinted."""
    texture = plates[rng.integers(len(plates))]
    drawn = _covering(_tinted(texture, rng) if rng.random() < 0.3 else texture, _shape(rng), rng)
    return np.atleast_3d(drawn.image), drawn.truth


def photograph(rng: Generator) -> UInt8:
    """A large part of one of the sample photographs, in colour or grey. It has no truth."""
    paths = sorted(SAMPLES.glob("*.jpg"))
    picture = read_picture(paths[rng.integers(len(paths))])
    rows, cols = (int(side * rng.uniform(0.65, 1)) for side in picture.shape[:2])
    top, left = rng.integers(np.subtract(picture.shape[:2], (rows, cols)) + 1)
    zoom = _between(0.2, 1, rng)
    part = cv2.resize(picture[top : top + rows, left : left + cols], None, None, zoom, zoom, cv2.INTER_AREA)
    return np.atleast_3d(part if rng.random() < 0.6 else cv2.cvtColor(part, cv2.COLOR_RGB2GRAY))


def _covering(texture: UInt8, shape: Shape, rng: Generator) -> Mosaic:
    return compose([texture], int(rng.integers(2**31)), 1, shape)


def _blobs(shape: Shape, rng: Generator) -> Bool:
    size = _between(1.5, 14, rng)
    return _field(shape, size, size * rng.choice([1, 1, 3]), rng) > rng.uniform(0, 1.3)


def _particles(shape: Shape, rng: Generator) -> Bool:
    radius, share, marks = _between(2.5, 16, rng), _between(0.012, 0.3, rng), np.zeros(shape, np.uint8)
    for row, col in rng.integers(shape, size=(3 + int(share * marks.size / (np.pi * radius**2)), 2)).tolist():
        cv2.circle(marks, (col, row), round(radius * rng.uniform(0.7, 1.3)), 1, -1)
    return marks > 0


def _lamellae(shape: Shape, rng: Generator) -> Bool:
    bends = rng.choice([0, 2]) * _field(shape, 30, 30, rng)
    return np.sin(_wave(shape, _between(10, 60, rng), rng) + bends) > rng.uniform(0, 0.7)


def _veins(shape: Shape, rng: Generator) -> Bool:
    size = _between(6, 25, rng)
    return np.abs(_field(shape, size, size, rng)) < rng.uniform(1, 3) / size


def _writing(shape: Shape, rng: Generator, least: float = 0.35, most: float = 1.2) -> Bool:
    size, marks = _between(least, most, rng), np.zeros(shape, np.uint8)
    for row in range(int(rng.integers(10, 25)), shape[0], int(size * rng.uniform(28, 60))):
        line = "".join(rng.choice([*ascii_lowercase, *" " * 5], int(shape[1] / size / 10)))
        cv2.putText(marks, line, (0, row), cv2.FONT_HERSHEY_SIMPLEX, size, 255, 1 + int(size > 0.7))
    return marks > 100


def _inside_margins(shape: Shape, rng: Generator) -> Bool:
    (top, left), (bottom, right) = (rng.uniform([[0], [0.7]], [[0.15], [1]], (2, 2)) * shape).astype(int)
    inside = np.zeros(shape, bool)
    inside[top:bottom, left:right] = True
    return inside


def _clumps(shape: Shape, rng: Generator) -> Bool:
    return _field(shape, 30, 30, rng) > rng.uniform(-1, 0)


def _pattern(shape: Shape, rng: Generator) -> UInt8:
    """A grating, smooth or in two tones, or streaked noise."""
    if rng.random() < 0.5:
        pattern = np.tanh(rng.choice([1, 6]) * np.sin(_wave(shape, _between(3, 12, rng), rng)))
    else:
        pattern = _field(shape, _between(0.4, 2.5, rng), _between(0.4, 2.5, rng), rng)
    return _bytes(rng.normal(128, 6) + rng.uniform(25, 55) * pattern + rng.normal(0, 5, shape))


def _tones(count: int, rng: Generator) -> Float32:
    """Return (count, bands) tones that are apart: the most distinct of a few draws."""
    draws = rng.uniform(0, 1, (6, count, rng.choice([1, 1, 3, 3, 5])))
    return np.float32(128 + _between(70, 230, rng) * (max(draws, key=_least_gap) - 0.5))


def _least_gap(tones: Array) -> float:
    return float(np.linalg.norm(tones[:, None] - tones, axis=2)[np.triu_indices(len(tones), 1)].min())


def _photographed(truth: UInt8, tones: Float32, rng: Generator, most_noise: float) -> UInt8:
    """Blur the tones, and add noise of up to this share of the least gap between them: white, grainy, or none."""
    image = _blurred(tones[truth], rng.choice([0.1, rng.uniform(0.5, 1.5)], p=[0.3, 0.7]))
    if rng.random() < 0.3:
        image *= 1 + rng.uniform(0, 0.06) * _field(truth.shape, 90, 90, rng)[..., None]
    if rng.random() < 0.88:
        noise = _blurred(rng.standard_normal(image.shape, np.float32), rng.choice([0.1, 0.1, 0.1, 0.8]))
        image += noise * (_between(0.015, most_noise, rng) * _least_gap(tones) / noise.std())
    return _bytes(image)


def _tinted(texture: UInt8, rng: Generator) -> UInt8:
    """Give a texture a colour, and mottle it with a second."""
    mottles = _field(texture.shape[:2], *[_between(1, 5, rng)] * 2, rng)[..., None] * rng.normal(0, 5, 3)
    return _bytes(np.atleast_3d(texture) * rng.uniform(0.5, 1, 3) + rng.uniform(0, 30, 3) + mottles)


def _seen_anew(texture: UInt8, rng: Generator) -> UInt8:
    """Show a texture from nearer or farther, with another contrast and exposure."""
    zoom, part = _between(0.6, 2, rng), texture[:400, :400]
    resized = cv2.resize(part, None, None, zoom, zoom, cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)[:400, :400]
    return _bytes((resized - np.float32(resized.mean())) * _between(0.25, 1, rng) + rng.uniform(70, 180))


def _shape(rng: Generator, least: int = 128) -> Shape:
    rows, cols = rng.integers(least, 400, 2).tolist()
    return rows, cols


def _between(low: float, high: float, rng: Generator) -> float:
    """Draw evenly on a log scale."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wave(shape: Shape, period: float, rng: Generator) -> Array:
    (rows, cols), angle = np.indices(shape), rng.uniform(0, np.pi)
    return 2 * np.pi / period * (rows * np.cos(angle) + cols * np.sin(angle))


def _field(shape: Shape, down: float, across: float, rng: Generator) -> Float32:
    """Noise of unit spread that is smoothed by these σ. A coarse field is drawn small and enlarged."""
    step = max(1, int(min(down, across) / 2))
    noise = rng.standard_normal((shape[0] // step + 2, shape[1] // step + 2), np.float32)
    small = cv2.GaussianBlur(noise, None, across / step, sigmaY=down / step)
    field = cv2.resize(small, shape[::-1], interpolation=cv2.INTER_CUBIC)
    return (field - field.mean()) / field.std()


def _fractal(shape: Shape, slope: float, rng: Generator) -> Float32:
    field = sum(size**slope * _field(shape, size, size, rng) for size in (1, 3, 9, 27))
    return field / np.std(field)


def _blurred(image: Float32, sigma: float) -> Float32:
    return np.atleast_3d(cv2.GaussianBlur(image, None, sigma))


def _bytes(image: Array) -> UInt8:
    return np.clip(np.rint(image), 0, 255).astype(np.uint8)
