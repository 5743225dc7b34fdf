"""How some images are to be fitted: at which scale, and whether their sites are regions or a lattice."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from segtool.data.raster import Raster
from segtool.data.windows import read_all
from segtool.engine.scaling import SMALL_PIXELS, choose_scale, scaled
from segtool.modes.objects.fitting import is_scene
from segtool.settings.root import Settings

VOTERS = 5  # images of a collection, evenly spread over it


@dataclass(frozen=True)
class Way:
    """A working resolution, and a kind of site."""

    scale: float
    by_regions: bool


def choose_way(rasters: Sequence[Raster], settings: Settings) -> Way:
    """Let a few of the images vote. A tie goes to the lattice, and to the finer scale."""
    voters = sorted({round(voter * (len(rasters) - 1) / (VOTERS - 1)) for voter in range(VOTERS)})
    ways = [_own_way(rasters[index], settings) for index in voters]
    by_regions = 2 * sum(way.by_regions for way in ways) > len(ways)
    return Way(median_high(way.scale for way in ways if way.by_regions == by_regions), by_regions)


def _own_way(raster: Raster, settings: Settings) -> Way:
    scale = choose_scale(raster, settings)
    working = scaled(raster, scale)
    if settings.scene.regions != "auto":
        return Way(scale, settings.scene.regions == "always")
    small = working.info.rows * working.info.cols <= SMALL_PIXELS
    return Way(scale, small and raster.info.georeference is None and is_scene(read_all(working), settings))
