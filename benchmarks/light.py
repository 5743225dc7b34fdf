"""How far a change of light moves the error, and how often light is evened out where it was or was not uneven."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import click
import numpy as np

from benchmarks.rows import Row, mapper
from benchmarks.scenes import true_count
from benchmarks.sets import Case, scene_sets, stored_sets
from benchmarks.tables import print_table
from segtool.data.arrays import Array, Float32, UInt8
from segtool.data.raster import Raster
from segtool.data.windows import read_all
from segtool.engine.light import LitImages, light_images
from segtool.engine.lit import UNFIT
from segtool.engine.scoring import Rules, score_pair
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster

HELP = """Print in Markdown how often light is evened, how well exposure is matched, and the error under other light.

The limits in segtool/features/uneven_light.py and exposure.py were set from such tables.
"""
PLAIN = InputSettings(even_light=False)
EXPOSURE_HEADINGS = ["", "A part as it is", "At another exposure", "The same, unmatched", "Next image unfit, %"]
DEFAULT_SETS = "brodatz5,patches7,outex,prague-grey,phases,outdoor"


def smooth_gain(shape: Sequence[int], rng: np.random.Generator, ratio: float = 2) -> Float32:
    """Return a (rows, cols) gain that falls from 1 to 1 / ratio, away from a random centre or along a random line."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, length) for length in shape[:2]), indexing="ij", sparse=True)
    y, x = rng.uniform(-0.5, 0.5, 2)
    fall = (down - y) ** 2 + (across - x) ** 2 if rng.random() < 0.5 else y * down + x * across
    return (1 - (1 - 1 / ratio) * (fall - fall.min()) / np.ptp(fall)).astype(np.float32)


def shaded(image: UInt8, rng: np.random.Generator) -> Array:
    """Darken an image smoothly, to half at most."""
    gain = smooth_gain(image.shape, rng)
    return np.rint(image * (gain if image.ndim == 2 else gain[..., None])).astype(image.dtype)


def dithered(image: UInt8, rng: np.random.Generator) -> Float32:
    """Fill the steps between grey levels, so that the result cannot be taken for an 8-bit picture."""
    return (image + rng.uniform(-0.5, 0.5, image.shape[:2] + (1,) * (image.ndim - 2))).clip(0).astype(np.float32)


def with_outliers(image: UInt8, rng: np.random.Generator) -> Array:
    """Add six hot pixels."""
    spoilt = dithered(image, rng)
    spoilt[rng.integers(image.shape[0], size=6), rng.integers(image.shape[1], size=6)] = 1e6
    return spoilt


CHANGES: dict[str, Callable[[UInt8, np.random.Generator], Array]] = {
    "gain": lambda image, rng: dithered(image, rng) * 10 ** rng.uniform(-4, 4),
    "half the gain in 8 bits": lambda image, rng: image // 2,
    "offset": lambda image, rng: dithered(image, rng) + 255 * rng.choice([-3, -0.5, 0.3, 20]),
    "12 bits": lambda image, rng: np.rint(dithered(image, rng) * 16).astype(np.uint16),
    "outliers": with_outliers,
    "smooth gain": shaded,
}


def as_raster(image: Array) -> Raster:
    return array_raster(image, InputSettings(), None)


def is_evened(image: Array) -> bool:
    """Whether default settings find uneven light in an image."""
    return light_images([as_raster(image)], InputSettings())[0].lighting.shading is not None


def evened_rows(sets: dict[str, Sequence[Case]]) -> Iterator[list[str]]:
    """The share of each set's images that is evened out, as they are and under a smooth gain."""
    for name, cases in sets.items():
        rng, images = np.random.default_rng(0), [case.load()[0] for case in cases]
        shares = fmean(map(is_evened, images)), fmean(is_evened(shaded(image, rng)) for image in images)
        yield [name, *(f"{share:.0%}" for share in shares)]


def exposure_rows(sets: dict[str, Sequence[Case]]) -> Iterator[list[str]]:
    """Fit each image's light, and show it a quarter of that image, as it is and at another exposure, and the next."""
    for name, cases in sets.items():
        rng, images, found = np.random.default_rng(0), [case.load()[0] for case in cases], []
        for place, image in enumerate(images, 1):
            following = next(other for other in images[place:] + images if other.ndim == image.ndim)
            light, part = (
                light_images([as_raster(image)], PLAIN).light,
                image[3 : len(image) // 2, 5 : image.shape[1] // 2],
            )
            exposed = np.float32(part * rng.choice([0.75, 0.9, 1.1, 1.3]) + rng.uniform(-15, 15))
            same, other, foreign = LitImages([*map(as_raster, (part, exposed, following))], light, PLAIN)
            tiles = [read_all(same), read_all(other)]
            errors = [np.abs(tile.pixels.squeeze() * (255 / tile.white) - part).mean() for tile in tiles]
            found.append([*errors, np.abs(exposed - part).mean(), 100 * (foreign.lighting.unfamiliar > UNFIT)])
        yield [name, *(f"{mean:.1f}" for mean in np.mean(found, axis=0))]


def error_rows(row: Row, sets: dict[str, Sequence[Case]], scenes: Sequence[str]) -> Iterator[list[str]]:
    """Each set's % of wrong pixels, and how much each change adds to that."""
    for name, cases in sets.items():
        rng, rules, errors = np.random.default_rng(0), Rules(ignore=0 if name in scenes else None), []
        for image, (truth, *_) in (case.load() for case in cases):
            k = true_count(truth) if name in scenes else len(np.unique(truth))
            versions = [image, *(change(image, rng) for change in CHANGES.values())]
            errors.append([100 * score_pair(row.labels(version, k), truth, rules).error for version in versions])
        plain, *changed = np.mean(errors, axis=0)
        yield [name, f"{plain:.1f}", *(f"{error - plain:+.1f}" for error in changed)]


@click.command(help=HELP)
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="Holds bench/ and scenes/.")
@click.option("--row", type=Row.parse, default="pdc", metavar="ROW")
@click.option("--sets", default=DEFAULT_SETS, show_default=True, help="Those of the last two tables, with commas.")
@click.option("--limit", type=click.IntRange(1), help="Take only the first images of each set.")
def main(data, row, sets, limit) -> None:
    scenes = scene_sets(data)
    every = {name: cases[:limit] for name, cases in (stored_sets(data) | scenes).items()}
    with mapper(1):
        print_table("Images whose light is evened out", ["", "As they are", "Under a gain of 2:1"], evened_rows(every))
        chosen = {name: every[name] for name in sets.split(",")}
        print_table("Error after matching exposure, in grey levels", EXPOSURE_HEADINGS, exposure_rows(chosen))
        print_table("% of pixels wrong, k given", ["", "As they are", *CHANGES], error_rows(row, chosen, [*scenes]))


if __name__ == "__main__":
    main()
