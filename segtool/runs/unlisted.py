"""Knowing segtool's own files where no ledger lists them: in a run of 0.1.0, or a copy that lost its hidden folder.

There is no hash to compare, so the files' form and times must speak for them. A file in doubt counts as changed.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from segtool.data.record import Record
from segtool.errors import InputError
from segtool.report.table import COLUMNS, FIRST_COLUMNS, SHARE_COLUMNS
from segtool.runs.records import read_failure, read_record
from segtool.storage.run_folder import FAILURE_OF, REPORT, Product, RunFolder, is_output

COPYING_SECONDS = 1  # a record is written last, but a copy may give it a slightly earlier time than its files
TOGETHER_SECONDS = 20  # between files that one command wrote in turn
PLOT_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + (1200).to_bytes(4)  # validate's plots are 1200 pixels wide
PAGE = re.compile(rb'<!doctype html>.* \xc2\xb7 segtool</title>.*<script id="run" .*</html>\s*', re.DOTALL)
SHARE = re.compile(r"([01]\.\d{6})?")  # a spreadsheet saves it otherwise


def unlisted_files(folder: RunFolder, name: str, listed: Collection[str]) -> Iterator[tuple[str, bool]]:
    """Yield the files that segtool wrote under a name, if they are not listed, and whether each is unchanged."""
    with suppress(InputError, OSError):
        if name == REPORT:
            found = _report_files(folder, listed)
        elif name.startswith(FAILURE_OF):
            read_failure(path := folder.failure(name.removeprefix(FAILURE_OF)))
            found = iter([(path, True)])
        else:
            found = _image_files(folder, name, listed)
        yield from ((folder.relative(path), unchanged) for path, unchanged in found)


def _image_files(folder: RunFolder, name: str, listed: Collection[str]) -> Iterator[tuple[Path, bool]]:
    for product in get_args(Product):
        path = folder.record(name, product)
        if folder.relative(path) in listed or not path.is_file():
            continue
        with suppress(InputError):
            record = read_record(path)
            yield path, True
            for file in filter(Path.is_file, (folder.root / file for file in record.files if is_output(file))):
                in_time = _time(file) <= _time(path) + COPYING_SECONDS
                yield file, in_time and (not file.is_relative_to(folder.root / "labels") or _has_areas(file, record))
            plots = folder.tree_plots(name)  # `validate` on a finished run entered them in no record
            if record.tree and all(map(_is_plot, plots)) and abs(_time(plots[0]) - _time(plots[1])) < TOGETHER_SECONDS:
                yield from ((plot, True) for plot in plots)


def _report_files(folder: RunFolder, listed: Collection[str]) -> Iterator[tuple[Path, bool]]:
    """The tables were written first, and the page just after."""
    tables = [path for path in (folder.summary, folder.classes) if folder.relative(path) not in listed]
    is_page = folder.relative(folder.report) not in listed and folder.report.is_file()
    is_page = is_page and bool(PAGE.fullmatch(folder.report.read_bytes()))
    for table in filter(_is_table, tables):
        yield table, not is_page or _time(table) <= _time(folder.report) + COPYING_SECONDS
    if is_page:
        yield (
            folder.report,
            not folder.summary.exists() or _time(folder.report) < _time(folder.summary) + TOGETHER_SECONDS,
        )


def _time(path: Path) -> float:
    return path.stat().st_mtime


def _is_plot(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(PLOT_START)


def _is_table(path: Path) -> bool:
    with suppress(OSError, ValueError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        if file.read(1) == "\ufeff":
            header, *rows = map(tuple, csv.reader(file))
            share = header.index("mean_share" if header == SHARE_COLUMNS else "share")
            known = header in (FIRST_COLUMNS, COLUMNS, SHARE_COLUMNS)
            return known and all(len(row) == len(header) and SHARE.fullmatch(row[share]) for row in rows)
    return False


def _has_areas(labels: Path, record: Record) -> bool:
    """Whether each class still has the pixels that the record counted. This holds even where times were lost."""
    try:
        counts = _count_labels(labels)
    except Exception:  # whatever an editor may have made of it
        return False
    del counts[0]
    return counts == Counter({entry.id: entry.pixels for entry in record.classes})


def _count_labels(path: Path) -> Counter[int]:
    if path.suffix == ".png":
        from PIL import Image

        with Image.open(path) as image:
            return Counter(dict(enumerate(image.histogram())))
    import numpy as np
    import tifffile

    counts = np.zeros(256, np.int64)
    with tifffile.TiffFile(path) as file:
        for page in file.pages:
            for block, *_ in () if page.aspage().is_reduced else page.segments():
                counts += 0 if block is None else np.bincount(block.ravel(), minlength=256)
    return Counter(dict(enumerate(counts.tolist())))
