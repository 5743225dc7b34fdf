"""objects/NAME.csv: a row for each region, written as the sweep finishes it."""

from collections.abc import Iterator, Sequence

import numpy as np

from segtool.data.arrays import Array, Int64
from segtool.data.legend import Legend
from segtool.data.raster import RasterInfo
from segtool.engine.measuring import Sizing, depth_of, numbered_steps
from segtool.labelmaps.regions import Step, Total
from segtool.report.text import csv_cell
from segtool.storage.numerals import decimals_for, spell
from segtool.storage.spool import Strips

CENTRE_DECIMALS = 3
ROWS_AT_ONCE = 2**14
COMMA, UNIT, LINE_END, NAME = range(4)  # what follows a number; the name of class i is NAME + i


def object_table(info: RasterInfo, planes: Sequence[Strips], legend: Legend, sizing: Sizing) -> Iterator[bytes]:
    """Yield the text of the table, in the form of summary.csv."""
    names = dict(zip(legend.ids, legend.names, strict=True))
    texts = [",", f",{sizing.unit},", "\r\n", *(f",{_quoted(names.get(label, ''))}," for label in range(256))]
    encoded, measurer = [text.encode() for text in texts], _Measurer(info, sizing)
    for index, (frame, step, ids) in enumerate(numbered_steps(info, planes)):
        columns = measurer.finished(frame, step, ids)
        if index == 0:
            heads = ({"class": "class,name", "size": "size,unit"}.get(name, name) for name in columns)
            yield (",".join(heads) + "\r\n").encode("utf-8-sig")
        decimals = [measurer.decimals.get(name, 0) for name in columns]
        for first in range(0, len(columns["id"]), ROWS_AT_ONCE):
            rows = np.column_stack([column[first : first + ROWS_AT_ONCE] for column in columns.values()])
            endings = np.tile([UNIT if name == "size" else COMMA for name in columns], (len(rows), 1))
            endings[:, 1], endings[:, -1] = NAME + rows[:, 1], LINE_END
            yield from spell(rows.ravel(), np.tile(decimals, len(rows)), endings.ravel(), encoded)


def _quoted(name: str) -> str:
    return name and '"' + csv_cell(name).replace('"', '""') + '"'


class _Measurer:
    """Measures regions as scikit-image's `regionprops` does: in pixels from 0, with a box that ends before `max`."""

    def __init__(self, info: RasterInfo, sizing: Sizing) -> None:
        self._sizing, self._has_frames = sizing, info.stack is not None and "T" in info.stack.axes
        self._sides = ({"plane": depth_of(info)} if depth_of(info) > 1 else {}) | {"row": info.rows, "col": info.cols}
        self._pixels, self._sizes = Total(), Total()
        self._totals = {axis: (Total(), Total(np.minimum, np.inf), Total(np.maximum)) for axis in self._sides}
        self.decimals = {f"centre_{axis}": CENTRE_DECIMALS for axis in self._sides} | {
            "size": decimals_for(sizing.per_pixel),
            "diameter": decimals_for(float(self._diameters(np.array(sizing.per_pixel)))),
        }

    def finished(self, frame: int, step: Step, ids: Int64) -> dict[str, Array]:
        """Return the columns of the regions that the next step finishes."""
        runs, done = step.runs, step.finished
        rows, cols = np.divmod(runs.bounds[:-1], runs.cols)
        spans: dict[str, tuple[Array, Array | int]] = {
            "plane": (np.full_like(rows, step.plane), 1),
            "row": (step.top + rows, 1),
            "col": (cols, runs.lengths),
        }
        pixels = self._pixels.update(step, runs.lengths)[done]
        sizes = self._sizes.update(step, self._sizing.of_runs(step))[done]
        at_edge = step.meets_no_data[done]
        centres, starts, ends = {}, {}, {}
        for axis, (sums, least, most) in self._totals.items():
            start, length = spans[axis]
            centres[f"centre_{axis}"] = sums.update(step, runs.lengths * (start + (length - 1) / 2))[done] / pixels
            starts[f"min_{axis}"] = least.update(step, start)[done]
            ends[f"max_{axis}"] = most.update(step, start + length)[done]
            at_edge |= (starts[f"min_{axis}"] == 0) | (ends[f"max_{axis}"] == self._sides[axis])
        columns: dict[str, Array] = {"id": ids[done], "class": step.labels[done]}
        if self._has_frames:
            columns["frame"] = np.full(len(pixels), frame)
        columns |= {"pixels": pixels, "size": sizes, "diameter": self._diameters(sizes)}
        return columns | centres | starts | ends | {"touches_edge": at_edge}

    def _diameters(self, sizes: Array) -> Array:
        """Return those of the balls, or the discs, that have these sizes."""
        return np.cbrt(6 * sizes / np.pi) if "plane" in self._sides else np.sqrt(4 * sizes / np.pi)
