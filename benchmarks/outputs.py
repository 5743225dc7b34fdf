"""The time and memory of writing a map of fine phases, with the segmenting left out.

python -m benchmarks.outputs 38730 38730
python -m benchmarks.outputs 1000 1000 --planes 1000 --save objects
"""

import resource
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import click
import cv2
import numpy as np

from segtool.data.labels import LabelMaps
from segtool.data.legend import Legend
from segtool.data.raster import RasterInfo, Stack, Tile, Window
from segtool.data.windows import split, whole
from segtool.labelmaps.small_regions import absorb_small_classes
from segtool.parallel.threads import single_threaded
from segtool.runs.outputs import write_maps
from segtool.settings.root import Settings
from segtool.settings.run import OutputSettings
from segtool.storage.run_folder import RunFolder
from segtool.storage.spool import spooled

PERIOD = 1009  # of the pattern; it is prime, so that tiles and strips differ
NOISE = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(PERIOD, PERIOD)), (0, 0), 1.5)
PHASES = (1 + np.digitize(NOISE / NOISE.std(), [-0.6, 0.6])).astype(np.uint8)


@dataclass(frozen=True)
class Phases:
    """An endless pattern of three phases, which drifts from plane to plane."""

    info: RasterInfo
    plane: int

    def labels(self, window):
        rows, cols = (np.arange(span.start, span.stop) + self.plane for span in window.slices)
        return PHASES.take(rows, 0, mode="wrap").take(cols, 1, mode="wrap")

    def read(self, window):
        return Tile(self.labels(window)[..., None] * np.uint8(80), None, 255, False)

    def tiles(self, min_size):
        windows = split(whole(self.info), Settings().tiling.size)
        tiles = ((window, LabelMaps(labels := self.labels(window), None, labels)) for window in windows)
        if not min_size:
            yield from tiles
            return
        with spooled(tiles, self.info.rows, self.info.cols) as strips:
            top = 0
            for maps in absorb_small_classes(strips, min_size, np.arange(4, dtype=np.uint8)):
                yield Window(top, 0, *maps.labels.shape), maps
                top += len(maps.labels)


@click.command(help=__doc__)
@click.argument("rows", type=int)
@click.argument("cols", type=int)
@click.option("--planes", default=1)
@click.option("--save", multiple=True)
@click.option("--min-size", default=0)
def main(rows, cols, planes, save, min_size):
    info = RasterInfo("phases", rows, cols, 1, False, 255, stack=Stack("Z", (planes,)) if planes > 1 else None)
    rasters, model = [Phases(info, plane) for plane in range(planes)], SimpleNamespace(legend=Legend.plain(3))
    began, settings = time.process_time(), Settings(output=OutputSettings(save))
    with tempfile.TemporaryDirectory() as folder, single_threaded():
        tiles = (raster.tiles(min_size) for raster in rasters)
        written = write_maps(RunFolder(Path(folder)), "a", rasters, model, tiles, settings, [])
    if written.failed_outputs:
        raise click.ClickException(str(written.failed_outputs))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    regions = sum(entry.regions for entry in written.classes)
    print(f"{regions:,} regions, {time.process_time() - began:.1f} CPU seconds, {peak:.2f} GiB at most")


if __name__ == "__main__":
    main()
