"""Peak memory and time per pixel of `segment-guided` on a large raster, a cube of many bands and a deep stack."""

import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import rasterio
import tifffile
from rasterio.windows import Window

from benchmarks.large import CLASSES, truth_in, write_mosaic
from benchmarks.mosaics import SAMPLE_PLATES, load_plates, with_variants
from benchmarks.painting import paint
from benchmarks.tables import print_table
from segtool.data.arrays import UInt8

STROKES, STROKE_LENGTH = 8, 60  # a class, and in pixels, on the large raster
CUBE_SIDE, STACK_SIDE = 2000, 1000


def write_large(folder: Path, megapixels: float) -> tuple[Path, int]:
    """Write a mosaic, with strokes all over it as lines in its own CRS. Return their file, and the side."""
    side, rng = math.isqrt(round(megapixels * 1e6)), np.random.default_rng(0)
    write_mosaic(folder / "image.tif", side, with_variants(load_plates(SAMPLE_PLATES), CLASSES)[:CLASSES])
    lines: list[dict] = []
    with rasterio.open(folder / "image.tif") as file:
        for label in list(range(CLASSES)) * STROKES:
            col, row = rng.integers(side - STROKE_LENGTH, size=2).tolist()
            while np.any(truth_in(Window(col, row, STROKE_LENGTH, STROKE_LENGTH), side) != label):
                col, row = rng.integers(side - STROKE_LENGTH, size=2).tolist()
            line = {"type": "LineString", "coordinates": [file.xy(row + at, col + at) for at in (0, STROKE_LENGTH - 1)]}
            lines.append({"type": "Feature", "properties": {"class": label + 1}, "geometry": line})
        crs = {"type": "name", "properties": {"name": file.crs.to_string()}}
    (folder / "strokes.geojson").write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": lines}))
    return folder / "strokes.geojson", side


def write_cube(folder: Path, bands: float) -> tuple[Path, int]:
    """Write a cube whose bands mix a mosaic with a spectrum for each class."""
    picture, truth = _small_mosaic(folder, CUBE_SIDE)
    spectra = np.random.default_rng(0).integers(100, size=(int(bands), CLASSES + 1), dtype=np.uint16)
    planes = (picture + spectrum[truth] for spectrum in spectra)
    layout = {"shape": (len(spectra), *truth.shape), "dtype": np.uint16, "planarconfig": "separate", "rowsperstrip": 64}
    tifffile.imwrite(folder / "image.tif", planes, photometric="minisblack", **layout)
    tifffile.imwrite(folder / "strokes.tif", paint(truth, 4, 0))
    return folder / "strokes.tif", CUBE_SIDE


def write_stack(folder: Path, planes: float) -> tuple[Path, int]:
    """Write a stack of one mosaic that is painted all over, in every plane."""
    for name, plane in zip(("image", "strokes"), _small_mosaic(folder, STACK_SIDE), strict=True):
        layout = {"shape": (int(planes), *plane.shape), "dtype": np.uint8, "metadata": {"axes": "ZYX"}}
        tifffile.imwrite(folder / f"{name}.tif", (plane for _ in range(int(planes))), imagej=True, **layout)
    return folder / "strokes.tif", STACK_SIDE


def _small_mosaic(folder: Path, side: int) -> tuple[UInt8, UInt8]:
    write_mosaic(folder / "plane.tif", side, with_variants(load_plates(SAMPLE_PLATES), CLASSES)[:CLASSES])
    return tifffile.imread(folder / "plane.tif"), 1 + truth_in(Window(0, 0, side, side), side)


def measured(title: str, write: Callable[[Path, float], tuple[Path, int]], amount: float, jobs: int) -> list[str]:
    """Write an input, and run the command on it in a process of its own."""
    with tempfile.TemporaryDirectory() as scratch, rasterio.Env(GDAL_CACHEMAX=2**24):
        folder = Path(scratch)
        strokes, side = write(folder, amount)
        words = ["segment-guided", folder / "image.tif", "--strokes", strokes, "-o", folder / "out", "-q", "-j", jobs]
        began, command = time.perf_counter(), [sys.executable, "-m", "segtool", *map(str, words)]
        _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        seconds = time.perf_counter() - began
        if status:
            raise click.ClickException(f"{' '.join(command)} failed")
        with rasterio.open(next((folder / "out" / "labels").iterdir())) as file:
            wrong = sum(np.sum(file.read(1, window=w) != truth_in(w, side) + 1) for _, w in file.block_windows(1))
    pixels = side**2 * (amount if write is write_stack else 1)
    figures = usage.ru_maxrss / 2**10, seconds, 1e9 * (usage.ru_utime + usage.ru_stime) / pixels
    return [f"{amount:g} {title}", f"{100 * wrong / side**2:.2f}", *(f"{figure:.0f}" for figure in figures)]


@click.command(help="Segment three large inputs of five textures. An amount of 0 leaves one out. For Linux.")
@click.option("--megapixels", default=150.0, show_default=True)
@click.option("--bands", default=200, show_default=True, help=f"Of {CUBE_SIDE}² pixels.")
@click.option("--planes", default=100, show_default=True, help=f"Of {STACK_SIDE}² pixels, all painted.")
@click.option("-j", "jobs", default=2, show_default=True)
def main(megapixels: float, bands: int, planes: int, jobs: int) -> None:
    inputs = ("megapixels", write_large, megapixels), ("bands", write_cube, bands), ("planes", write_stack, planes)
    rows = (measured(title, write, amount, jobs) for title, write, amount in inputs if amount)
    print_table("Large inputs with strokes", ["", "Wrong, %", "Peak, MiB", "Seconds", "CPU ns per pixel"], rows)


if __name__ == "__main__":
    main()
