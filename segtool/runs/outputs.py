"""From labelled tiles to the files of a run, and the figures of its record."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from segtool.data.arrays import Array, UInt8
from segtool.data.labels import RequestedMaps
from segtool.data.legend import Legend
from segtool.data.model import Model
from segtool.data.raster import Raster, RasterInfo
from segtool.data.record import ClassRecord
from segtool.engine.measuring import Sizing, describe_classes, numbered_steps
from segtool.errors import SegtoolError
from segtool.frozen import frozen
from segtool.labelmaps.run_lengths import joined
from segtool.report.overlay import display, paint
from segtool.report.palette import colour_table
from segtool.report.pictures import encode
from segtool.runs.previews import OVERLAY_SIDE, plane_name, reduced, write_previews
from segtool.settings.root import Settings
from segtool.storage.atomic import replacing, write_bytes
from segtool.storage.maps import map_suffix, write_tiff
from segtool.storage.run_folder import RunFolder
from segtool.storage.spool import Strips, Tiles, spooled, spooled_planes

# Whatever is saved, the report draws a tree's levels from its leaves, and sorts by confidence.
REQUESTED = RequestedMaps(leaves=True, confidence=True)


@frozen
class Written:
    """What is in the files that were written for an image."""

    classes: tuple[ClassRecord, ...]
    unit: str
    mean_confidence: float  # 0..1
    failed_outputs: dict[str, str]  # why, for each further output that could not be written


def write_maps(
    folder: RunFolder,
    name: str,
    rasters: Sequence[Raster],
    model: Model,
    tiles_by_plane: Iterable[Tiles],
    settings: Settings,
    levels: Sequence[int],
) -> Written:
    """Write the labels, the overlay, the given levels of the tree and whatever `output.save` names.

    Every tile of every plane is labelled before the first file is begun. A TIFF is then written a strip at a time.
    """
    info, save, sizing = rasters[0].info, settings.output.save, Sizing.of(rasters[0].info)
    confidences: list[float] = []
    labelled = (_summing_confidence(tiles, confidences, "confidence" in save) for tiles in tiles_by_plane)
    with ExitStack() as stack:
        if len(rasters) == 1:
            planes = [stack.enter_context(spooled(tiles, info.rows, info.cols)) for tiles in labelled]
        else:
            planes = stack.enter_context(spooled_planes(labelled, info.rows, info.cols))
        classes = describe_classes(info, planes, model.legend, sizing)
        writer = _Writer(folder, name, rasters, planes, model, sizing, classes)
        writer.labels()
        write_previews(folder, name, rasters, planes, writer.colours)
        for k in levels:
            writer.level(k)
        extras = writer.colour, writer.regions, writer.confidence, writer.geojson, writer.objects, writer.figure
        failed = attempted({write.__name__: write for write in extras if write.__name__ in save})
    return Written(classes, sizing.unit, sum(confidences) / max(1, sum(entry.pixels for entry in classes)), failed)


def attempted(extras: Mapping[str, Callable[[], object]]) -> dict[str, str]:
    """Write further outputs, and return the reason for each that failed. The labels must not be lost over one."""
    reasons = {}
    for extra, write in extras.items():
        try:
            write()
        except Exception as error:
            logging.getLogger("segtool").info("the failure in full", exc_info=True)
            reason = str(error) if isinstance(error, SegtoolError) else f"{type(error).__name__}: {error}"
            reasons[extra] = " ".join(reason.split())
    return reasons


@frozen
class _Writer:
    """Writes each output of one image from its finished labels."""

    folder: RunFolder
    name: str
    rasters: Sequence[Raster]
    planes: Sequence[Strips]
    model: Model
    sizing: Sizing
    classes: tuple[ClassRecord, ...]

    @property
    def info(self) -> RasterInfo:
        return self.rasters[0].info

    @property
    def suffix(self) -> str:
        return map_suffix(self.info)

    @cached_property
    def colours(self) -> UInt8:
        return colour_table(self.model.legend)

    def labels(self) -> None:
        self._write_map(self.folder.labels(self.name, self.suffix), self._strips("labels"), self.colours)

    def level(self, k: int) -> None:
        tree = self.model.hierarchy
        assert tree is not None
        table = np.pad(tree.levels[k - 1], (0, 255 - tree.depth))
        strips = (cv2.LUT(leaves, table) for leaves in self._strips("leaves"))
        self._write_map(self.folder.level(self.name, k, self.suffix), strips, colour_table(Legend.plain(k)))

    def colour(self) -> None:
        strips = (paint(labels, self.colours) for labels in self._strips("labels"))
        self._write_map(self.folder.colour(self.name, self.suffix), strips)

    def confidence(self) -> None:
        self._write_map(self.folder.confidence(self.name, self.suffix), self._strips("confidence"))

    def regions(self) -> None:
        dtype = np.min_scalar_type(sum(entry.regions or 0 for entry in self.classes))
        steps = numbered_steps(self.info, self.planes)
        strips = (step.runs.paint(ids.astype(dtype)[step.of_run]) for _, step, ids in steps)
        suffix = self.suffix if dtype.itemsize <= 2 else ".tif"  # PNG stops at 16 bits
        self._write_map(self.folder.regions(self.name, suffix), strips)

    def geojson(self) -> None:
        from segtool.storage.geojson import geojson

        planes = ((maps.labels for maps in strips) for strips in self.planes)
        _write_text(self.folder.geojson(self.name), geojson(self.info, planes, self.classes, self.sizing.ground))

    def objects(self) -> None:
        from segtool.runs.object_table import object_table

        _write_text(
            self.folder.objects(self.name), object_table(self.info, self.planes, self.model.legend, self.sizing)
        )

    def figure(self) -> None:
        from segtool.report.figure import Extent, draw_figure

        info, middle, lengths = self.info, len(self.planes) // 2, self._pixel_lengths()
        across, down = lengths or (1, 1)
        extent = Extent(info.cols * across, info.rows * down, is_calibrated=lengths is not None)
        tile, maps = reduced(self.rasters[middle], self.planes[middle], OVERLAY_SIDE)
        caption = f"Plane {plane_name(info, middle)}; the shares are of the whole stack" if info.stack else ""
        pdf, png = draw_figure(display(tile), paint(maps.labels, self.colours), self.classes, extent, caption)
        with replacing(self.folder.figure(self.name, ".pdf")) as temporary:  # both files, or neither
            temporary.write_bytes(pdf)
            write_bytes(self.folder.figure(self.name, ".png"), png)

    def _pixel_lengths(self) -> tuple[float, float] | None:
        """Return a pixel's width and height in micrometres, if they are known. On a globe, it is the central pixel."""
        info, ground = self.info, self.sizing.ground
        if info.pixel_size:
            return info.pixel_size.x, info.pixel_size.y
        if ground is None:
            return None
        centre, right, below = ground.globe.positions(np.add([[0, 0], [1, 0], [0, 1]], [info.cols / 2, info.rows / 2]))
        across, down = 1e6 * np.linalg.norm([right - centre, below - centre], axis=1)
        return (across, down) if across > 0 and down > 0 else None

    def _strips(self, which: str) -> Iterator[UInt8]:
        return (maps.present[which] for strips in self.planes for maps in strips)

    def _write_map(self, path: Path, strips: Iterable[Array], colours: UInt8 | None = None) -> None:
        if path.suffix == ".png":
            write_bytes(path, encode(joined(strips), ".png"))
        else:
            with replacing(path) as temporary, temporary.open("wb") as file:
                write_tiff(file, self.info, strips, colours)


def _write_text(path: Path, parts: Iterable[bytes]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.writelines(parts)


def _summing_confidence(tiles: Tiles, sums: list[float], keep: bool) -> Tiles:
    """Note each tile's total confidence. The map itself compresses poorly, so it goes on only if it is to be kept."""
    for window, maps in tiles:
        sums.append(cv2.sumElems(maps.present["confidence"])[0] / 255)
        yield window, maps if keep else replace(maps, confidence=None)
