"""The command's peak memory in every mode: on a huge raster, on many bands, and on many planes.

python -m benchmarks.memory --plates PLATES
"""

import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np
import rasterio
import tifffile
from rasterio.windows import Window

from benchmarks.large import BLOCK, CLASSES, PLACE, chosen_plates, mosaic_window, segment, truth_in, write_mosaic
from benchmarks.mosaics import SAMPLE_PLATES
from benchmarks.tables import print_table
from segtool.data.arrays import UInt8

MODES = ("textures", "objects", "phases", "guided")
BANDS, BAND_SIDE = 200, 2000
PLANES, PLANE_SIDE = 1000, 1000
DABS, DAB_SIDE = 40, 24  # squares of each class that serve as strokes, anywhere in the image


def write_bands(path: Path, plates: Sequence[UInt8]) -> None:
    """Write a mosaic in which each texture has a spectrum of its own."""
    spectra = np.random.default_rng(0).normal(0, 0.3, (CLASSES, BANDS)).cumsum(1).astype(np.float32) + 20

    def blocks() -> Iterator[np.ndarray]:
        for top, left in np.ndindex(*[math.ceil(BAND_SIDE / BLOCK)] * 2):
            window = Window(left * BLOCK, top * BLOCK, BLOCK, BLOCK)
            light = 100 + mosaic_window(window, BAND_SIDE, plates)[..., :1].astype(np.float32)
            yield (light * spectra[truth_in(window, BAND_SIDE)]).astype(np.uint16)

    layout = {"tile": (BLOCK, BLOCK), "photometric": "minisblack", "planarconfig": "contig"}
    tifffile.imwrite(path, blocks(), shape=(BAND_SIDE, BAND_SIDE, BANDS), dtype=np.uint16, **layout)


def write_planes(path: Path, plates: Sequence[UInt8]) -> None:
    """Write a stack whose mosaic shifts by a pixel from each plane to the next."""
    first = mosaic_window(Window(0, 0, PLANE_SIDE, PLANE_SIDE), PLANE_SIDE, plates)[..., 0]
    planes = (np.roll(first, plane, axis=1) for plane in range(PLANES))
    shape = PLANES, PLANE_SIDE, PLANE_SIDE
    tifffile.imwrite(path, planes, shape=shape, dtype=np.uint8, imagej=True, metadata={"axes": "ZYX"})


def write_strokes(path: Path, side: int, is_placed: bool) -> None:
    """Write small squares that lie wholly within a class, on the first plane."""
    rng, features, counts = np.random.default_rng(0), [], np.zeros(CLASSES, int)
    while counts.min() < DABS:
        x, y = rng.integers(side - DAB_SIDE, size=2).tolist()
        label, *others = np.unique(truth_in(Window(x, y, DAB_SIDE, DAB_SIDE), side)).tolist()
        if not others and counts[label] < DABS:
            counts[label] += 1
            ring = [
                (x + right * DAB_SIDE, y + down * DAB_SIDE) for right, down in ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))
            ]
            geometry = {
                "type": "Polygon",
                "coordinates": [[PLACE["transform"] * at if is_placed else at for at in ring]],
            }
            features.append({"type": "Feature", "properties": {"class": label + 1, "plane": 0}, "geometry": geometry})
    crs = {"type": "name", "properties": {"name": PLACE["crs"]}} if is_placed else None
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))


@click.command(help=__doc__)
@click.option("--megapixels", default=1500.0, show_default=True)
@click.option("--plates", type=click.Path(exists=True, file_okay=False, path_type=Path), default=SAMPLE_PLATES)
@click.option("--input", "kinds", type=click.Choice(["pixels", "bands", "planes"]), multiple=True, help="Default: all.")
@click.option("--mode", "modes", type=click.Choice(MODES), multiple=True, default=MODES)
@click.option("-j", "jobs", default=2, show_default=True)
def main(megapixels: float, plates: Path, kinds: Sequence[str], modes: Sequence[str], jobs: int) -> None:
    chosen, side = chosen_plates(plates, 0), math.isqrt(round(megapixels * 1e6))
    inputs = {
        "pixels": (f"{megapixels:,.0f} megapixels", side, lambda path: write_mosaic(path, side, chosen)),
        "bands": (f"{BANDS} bands of {BAND_SIDE:,}²", BAND_SIDE, lambda path: write_bands(path, chosen)),
        "planes": (f"{PLANES:,} planes of {PLANE_SIDE:,}²", PLANE_SIDE, lambda path: write_planes(path, chosen)),
    }

    def rows() -> Iterator[list[str]]:
        for kind in kinds or inputs:
            title, its_side, write = inputs[kind]
            with tempfile.TemporaryDirectory() as scratch, rasterio.Env(GDAL_CACHEMAX=2**24):
                image, strokes = Path(scratch, "image.tif"), Path(scratch, "image.geojson")
                write(image)
                write_strokes(strokes, its_side, is_placed=kind == "pixels")
                cells = []
                for mode in modes:
                    unguided = ["segment-pdc", "-k", str(CLASSES), "--mode", mode]
                    options = ["segment-guided", "--strokes", str(strokes)] if mode == "guided" else unguided
                    run = segment(image, Path(scratch, mode), [*options, "-j", str(jobs)])
                    cells.append(f"{run.peak_bytes / 2**20:.0f} MiB, {run.seconds:.0f} s")
                yield [title, *cells]

    print_table(f"Peak memory and time on {jobs} cores", ["", *modes], rows())


if __name__ == "__main__":
    main()
