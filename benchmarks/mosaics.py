"""Texture mosaics with their truth, composed from a folder of plates.

python -m benchmarks.mosaics PLATES OUT --count 10 --textures 5 --size 400x700
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import imageio.v3 as iio
import numpy as np

from segtool.data.arrays import Float32, UInt8
from segtool.data.windows import whole
from segtool.report.overlay import display
from segtool.settings.run import InputSettings
from segtool.storage.images import open_raster
from segtool.storage.suffixes import IMAGE_SUFFIXES

SAMPLES = Path(__file__).parents[1] / "sample_images"
SAMPLE_PLATES = SAMPLES / "textures"
CANDIDATES = 8  # each cell's centre is the most isolated of this many, so that no cell is a sliver
WAVE_LENGTH = 128  # pixels between the knots of the displacement that makes borders wavy
WAVE_HEIGHT = 10
SMALL_RADII = (16, 32)
THIN_WIDTHS = (16, 32)
RIM = 16  # pixels cut off a plate before it is mirrored, as scans often fade there
VARIANTS = ((1, False), (0.45, True), (1.5, True), (0.3, False), (0.67, True), (2.2, False))  # scale; turned


@dataclass(frozen=True)
class Mosaic:
    """An image and the texture of each of its pixels."""

    image: UInt8  # (rows, cols), or (rows, cols, 3) if any plate is in colour
    truth: UInt8  # (rows, cols), from 1


def read_picture(path: Path) -> UInt8:
    """Read any image as 8-bit RGB, or as (rows, cols) if it is grey."""
    raster = open_raster(path, InputSettings(), None)
    rgb = display(raster.read(whole(raster.info)))
    return np.ascontiguousarray(rgb[..., 0]) if (rgb == rgb[..., :1]).all() else rgb


def load_plates(folder: Path = SAMPLE_PLATES) -> list[UInt8]:
    """Read every image of a folder, in the order of their names, as 8-bit grey, or as RGB if any has colour."""
    paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    plates = [read_picture(path) for path in paths]
    if all(plate.ndim == 2 for plate in plates):
        return plates
    return [plate if plate.ndim == 3 else np.dstack([plate] * 3) for plate in plates]


def with_variants(plates: Sequence[UInt8], count: int) -> list[UInt8]:
    """Make up a shortage of plates with copies that are rescaled or turned, and so are other textures."""
    variants: list[UInt8] = []
    for scale, turned in VARIANTS:
        if len(variants) < count:
            method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
            resized = [cv2.resize(plate, None, fx=scale, fy=scale, interpolation=method) for plate in plates]
            variants += [np.rot90(plate) if turned else plate for plate in resized]
    return variants


def compose(
    plates: Sequence[UInt8],
    seed: int,
    textures: int,
    shape: tuple[int, int] = (512, 512),
    patches: int | None = None,
    details: int = 0,
) -> Mosaic:
    """Fill Voronoi cells that have wavy borders, `patches` of them or one per texture, from randomly chosen plates.

    `details` adds that many small discs and as many thin bands. A plate that is too small is mirrored.
    """
    if textures > len(plates):
        raise ValueError(f"{textures} textures need as many plates, and there are {len(plates)}")
    rng = np.random.default_rng(seed)
    rows, cols = np.indices(shape, np.float32) + _waves(shape, rng)
    centres = _centres(shape, max(patches or 0, textures), rng)
    cells = np.argmin([np.hypot(rows - row, cols - col) for row, col in centres], axis=0)
    truth = (rng.permutation(len(centres)) % textures)[cells]
    for _ in range(details):
        row, col, angle = rng.uniform(0, (*shape, np.pi))
        thin = np.abs((rows - row) * np.cos(angle) + (cols - col) * np.sin(angle)) < rng.uniform(*THIN_WIDTHS) / 2
        truth[thin] = rng.integers(textures)
        row, col = rng.integers(shape)
        small = np.hypot(rows - rows[row, col], cols - cols[row, col]) < rng.uniform(*SMALL_RADII)
        truth[small] = (truth[row, col] + rng.integers(1, max(textures, 2))) % textures
    image = np.empty(shape + plates[0].shape[2:], np.uint8)
    for texture, plate in enumerate(rng.choice(len(plates), textures, replace=False)):
        image[truth == texture] = _cover(plates[plate], shape, rng)[truth == texture]
    return Mosaic(image, (truth + 1).astype(np.uint8))


def _waves(shape: tuple[int, int], rng: np.random.Generator) -> Float32:
    knots = rng.normal(0, WAVE_HEIGHT, (2, *(side // WAVE_LENGTH + 2 for side in shape))).astype(np.float32)
    return np.stack([cv2.resize(plane, shape[::-1], interpolation=cv2.INTER_CUBIC) for plane in knots])


def _centres(shape: tuple[int, int], count: int, rng: np.random.Generator) -> Float32:
    candidates = rng.uniform(0.08, 0.92, (count, CANDIDATES, 2)) * shape
    centres = candidates[0, :1]
    for choices in candidates[1:]:
        room = np.linalg.norm(choices[:, None] - centres, axis=2).min(axis=1)
        centres = np.vstack([centres, choices[room.argmax()]])
    return centres.astype(np.float32)


def _cover(plate: UInt8, shape: tuple[int, int], rng: np.random.Generator) -> UInt8:
    if np.any(np.less(plate.shape[:2], shape)) and min(plate.shape[:2]) > 4 * RIM:
        plate = plate[RIM:-RIM, RIM:-RIM]
    margins = [(0, max(side - have, 0)) for side, have in zip(shape, plate.shape, strict=False)]
    plate = np.pad(plate, margins + [(0, 0)] * (plate.ndim - 2), "symmetric")
    top, left = rng.integers(np.subtract(plate.shape[:2], shape) + 1)
    return plate[top : top + shape[0], left : left + shape[1]]


def parse_size(text: str) -> tuple[int, int]:
    """Turn WIDTHxHEIGHT, or one side, into rows and columns."""
    width, _, height = text.partition("x")
    return int(height or width), int(width)


@click.command(help="Write mosaics of the images in PLATES to OUT/images, and their truth to OUT/truth.")
@click.argument("plates", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", default=10, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Of the first mosaic.")
@click.option("--textures", default=5, show_default=True)
@click.option("--patches", type=int, help="Cells in all. Default: one for each texture.")
@click.option("--details", default=0, help="Small discs and thin bands to add.")
@click.option("--size", "shape", type=parse_size, default="512", metavar="WxH", show_default=True)
def main(
    plates: Path, out: Path, count: int, seed: int, textures: int, patches: int, details: int, shape: tuple[int, int]
) -> None:
    loaded = with_variants(load_plates(plates), textures)
    for index in range(count):
        mosaic = compose(loaded, seed + index, textures, shape, patches, details)
        for folder, array in (("images", mosaic.image), ("truth", mosaic.truth)):
            (out / folder).mkdir(parents=True, exist_ok=True)
            iio.imwrite(out / folder / f"{index:02d}.png", array)


if __name__ == "__main__":
    main()
