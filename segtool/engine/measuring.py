"""The sizes of classes and regions in an image's own unit. Regions join across depth, but not across time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from segtool.data.arrays import Array, Int64
from segtool.data.legend import Legend
from segtool.data.raster import RasterInfo
from segtool.data.record import ClassRecord
from segtool.frozen import frozen
from segtool.labelmaps.regions import Step, numbered, sweep
from segtool.labelmaps.run_lengths import in_blocks, joined
from segtool.report.palette import as_hex, colour_table
from segtool.storage.spool import Strips

if TYPE_CHECKING:
    from segtool.storage.ground import Ground


@frozen
class Sizing:
    """What a pixel's size is. A calibration goes before a place on the ground, as the user may have given it."""

    unit: str  # um2, um3, m2 or px
    per_pixel: float  # on the ground it is only nominal
    ground: "Ground | None"

    @classmethod
    def of(cls, info: RasterInfo) -> "Sizing":
        """Return an image's sizing. A volume is measured in voxels unless the distance between its planes is known."""
        size, ground = info.pixel_size, None
        if info.georeference is not None:
            from segtool.storage.ground import ground_of

            ground = ground_of(info)
        if depth_of(info) > 1:
            return cls("um3", size.x * size.y * size.z, ground) if size and size.z else cls("px", 1, ground)
        if size:
            return cls("um2", size.x * size.y, ground)
        return cls("m2", ground.globe.nominal_area, ground) if ground else cls("px", 1, None)

    def of_runs(self, step: Step) -> Array:
        """Return the size of each run of a step."""
        if self.ground and self.unit == "m2":
            return self.ground.run_areas(step.runs, step.top)
        return step.runs.lengths * self.per_pixel


def depth_of(info: RasterInfo) -> int:
    """Return how many planes make one volume: 1, unless the image is a stack in depth."""
    return info.stack.shape[-1] if info.stack and info.stack.axes.endswith("Z") else 1


def describe_classes(
    info: RasterInfo, planes: Sequence[Strips], legend: Legend, sizing: Sizing
) -> tuple[ClassRecord, ...]:
    """Return the figures of each class, over all planes."""
    pixels, regions, ground = np.zeros((3, 256))
    for frame in _frames(info, planes):
        for step in _steps(frame):
            pixels += np.bincount(step.runs.labels, step.runs.lengths, 256)
            regions += np.bincount(step.labels[step.finished], minlength=256)
            if sizing.ground:
                ground += np.bincount(step.runs.labels, sizing.ground.run_areas(step.runs, step.top), 256)
    sizes, colours = ground if sizing.unit == "m2" else pixels * sizing.per_pixel, colour_table(legend)
    return tuple(
        ClassRecord(
            id=label,
            pixels=int(pixels[label]),
            share=float(pixels[label] / max(1, pixels[1:].sum())),
            regions=int(regions[label]),
            ground_area=float(ground[label]) if sizing.ground else None,
            colour=as_hex(colours[label]),
            name=name,
            size=float(sizes[label]),
        )
        for label, name in zip(legend.ids, legend.names, strict=True)
    )


def numbered_steps(info: RasterInfo, planes: Sequence[Strips]) -> Iterator[tuple[int, Step, Int64]]:
    """Yield a frame's number, from 0, with each step of its sweep and the ids of its regions. No id is used twice."""
    last = 0
    for number, frame in enumerate(_frames(info, planes)):
        before = last
        for step, ids in numbered(partial(_steps, frame)):
            last = max(last, before + int(ids.max()))
            yield number, step, np.where(ids > 0, before + ids, 0)


def _frames(info: RasterInfo, planes: Sequence[Strips]) -> list[Sequence[Strips]]:
    """Return the planes of each moment."""
    depth = depth_of(info)
    return [planes[first : first + depth] for first in range(0, len(planes), depth)]


def _steps(frame: Sequence[Strips]) -> Iterator[Step]:
    if len(frame) == 1:
        return sweep(in_blocks(maps.labels for maps in frame[0]))
    return sweep((joined(maps.labels for maps in strips) for strips in frame), is_volume=True)
