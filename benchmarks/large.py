"""Error, peak memory and time per pixel on a large GeoTIFF mosaic, against small ones.

python -m benchmarks.large --megapixels 150 --plates PLATES
"""

import math
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import rasterio
from rasterio.windows import Window
from scipy.optimize import linear_sum_assignment

from benchmarks.mosaics import RIM, SAMPLE_PLATES, load_plates, with_variants
from segtool.data.arrays import UInt8

CLASSES = 5  # four in fields with wavy borders, and a rare one in a disc
RARE_SHARE = 0.02
FIELD_SIDE = 1100
SMALL_SIDE = 512
SMALL_IMAGES = 60  # enough to spread the start-up thinly
BLOCK = 512
PLACE = {"crs": "EPSG:32618", "transform": rasterio.Affine(0.5, 0, 400_000, 0, -0.5, 4_500_000)}


@dataclass(frozen=True)
class Measured:
    """One run of the command."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int


def truth_in(window: Window, side: int) -> UInt8:
    """Return the classes, from 0, in a window of a square mosaic."""
    y, x = (axis.astype(np.float32) for axis in np.ogrid[window.toslices()])
    field = min(FIELD_SIDE, side / 2)
    row, col = (np.floor(a / field + 0.06 * np.sin(b / field * 7)).astype(np.int8) for a, b in ((y, x), (x, y)))
    rare = (y - 0.3 * side) ** 2 + (x - 0.7 * side) ** 2 < RARE_SHARE * side**2 / np.pi
    return np.where(rare, CLASSES - 1, 2 * (row & 1) + (col & 1)).astype(np.uint8)


def write_mosaic(path: Path, side: int, plates: Sequence[UInt8]) -> None:
    """Write a tiled, compressed GeoTIFF a block at a time. The plates are mirrored to cover it."""
    layout = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK, "compress": "deflate", "zlevel": 1}
    bands = np.atleast_3d(plates[0]).shape[2]
    with rasterio.open(
        path, "w", "GTiff", side, side, bands, dtype="uint8", bigtiff="if_safer", **PLACE, **layout
    ) as file:
        for _, window in file.block_windows():
            file.write(np.moveaxis(mosaic_window(window, side, plates), 2, 0), window=window)


def mosaic_window(window: Window, side: int, plates: Sequence[UInt8]) -> UInt8:
    """Return the (rows, cols, bands) pixels in a window of a square mosaic."""
    truth, plates = truth_in(window, side), [np.atleast_3d(plate[RIM:-RIM, RIM:-RIM]) for plate in plates]
    pixels = np.empty((*truth.shape, plates[0].shape[2]), np.uint8)
    for label in np.flatnonzero(np.bincount(truth.ravel())):
        plate = plates[label]
        rows, cols = (_mirrored(span, n) for span, n in zip(window.toslices(), plate.shape, strict=False))
        np.copyto(pixels, plate.take(rows, 0).take(cols, 1), where=(truth == label)[..., None])
    return pixels


def chosen_plates(folder: Path, seed: int) -> list[UInt8]:
    """Return a plate for each class."""
    loaded = with_variants(load_plates(folder), CLASSES)
    return [loaded[index] for index in np.random.default_rng(seed).choice(len(loaded), CLASSES, replace=False)]


def _mirrored(span: slice, length: int) -> np.ndarray:
    folded = np.arange(span.start, span.stop) % (2 * length)
    return np.minimum(folded, 2 * length - 1 - folded)


def errors(labels: Path) -> tuple[float, float]:
    """Return the share of all pixels, and of the rare class's, that are wrong under the best matching."""
    counts = np.zeros((CLASSES, 256), np.int64)
    with rasterio.open(labels) as file:
        for _, window in file.block_windows():
            pairs = truth_in(window, file.width).astype(np.int32) * 256 + file.read(1, window=window)
            counts += np.bincount(pairs.ravel(), minlength=counts.size).reshape(counts.shape)
    right = counts[linear_sum_assignment(counts, maximize=True)]
    return 1 - right.sum() / counts.sum(), 1 - right[-1] / counts[-1].sum()


def segment(source: Path, out: Path, options: Sequence[str]) -> Measured:
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "segtool", *options, str(source), "-o", str(out), "-q"]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measured(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak)


@click.command(help="Compose a mosaic of five textures, one on 2% of the area, and segment it with k = 5.")
@click.option("--megapixels", default=150.0, show_default=True)
@click.option("--plates", type=click.Path(exists=True, file_okay=False, path_type=Path), default=SAMPLE_PLATES)
@click.option("--method", type=click.Choice(["pdc", "hier"]), default="pdc", show_default=True)
@click.option("--seed", default=0, show_default=True, help="Chooses the plates.")
@click.option("-j", "jobs", default=2, show_default=True)
def main(megapixels: float, plates: Path, method: str, seed: int, jobs: int) -> None:
    chosen = chosen_plates(plates, seed)
    side, options = math.isqrt(round(megapixels * 1e6)), [f"segment-{method}", "-k", str(CLASSES), "-j", str(jobs)]
    with tempfile.TemporaryDirectory() as scratch, rasterio.Env(GDAL_CACHEMAX=2**24):
        folder = Path(scratch)
        (folder / "small").mkdir()
        for index in range(SMALL_IMAGES):
            write_mosaic(folder / "small" / f"{index}.tif", SMALL_SIDE, chosen)
        write_mosaic(folder / "large.tif", side, chosen)
        segment(folder / "small" / "0.tif", folder / "warm", options)  # compiles the kernels
        click.echo("| Input | Wrong, % | Rare class wrong, % | Peak, MiB | Seconds | ns per pixel | CPU ns per pixel |")
        click.echo("|---|--:|--:|--:|--:|--:|--:|")
        for title, source, name, pixels in (
            (f"{SMALL_IMAGES} of {SMALL_SIDE}²", "small", "0", SMALL_IMAGES * SMALL_SIDE**2),
            (f"{side}²", "large.tif", "large", side**2),
        ):
            run = segment(folder / source, folder / "out", options)
            wrong, rare = errors(folder / "out" / "labels" / f"{name}.tif")
            click.echo(
                f"| {title} | {100 * wrong:.2f} | {100 * rare:.2f} | {run.peak_bytes / 2**20:.0f} | {run.seconds:.1f} "
                f"| {1e9 * run.seconds / pixels:.0f} | {1e9 * run.cpu_seconds / pixels:.0f} |"
            )


if __name__ == "__main__":
    main()
