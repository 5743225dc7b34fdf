"""summary.csv, with a row for each class of each image and one for each failure; and classes.csv."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from segtool.data.record import Failure, Record
from segtool.report.overview import ClassShare, class_size, missing_outputs, size_unit
from segtool.report.text import csv_cell

# Later columns come after those of 0.1.0, so that a script which counts columns keeps working.
_AREAS = ("pixels", "share", "regions", "ground_area_m2")
FIRST_COLUMNS = ("image", "status", "class", *_AREAS, "confidence", "source", "reason")
COLUMNS = (*FIRST_COLUMNS, "name", "size", "unit")
SHARE_COLUMNS = ("class", "name", "images", "mean_share", "sd_share", "min_share", "max_share")


def summary_csv(records: Sequence[Record], failures: Sequence[Failure]) -> bytes:
    """Return the table of all images."""
    failed = (
        {"image": failure.name, "status": "failed", "source": failure.source, "reason": failure.reason}
        for failure in failures
    )
    cells = ({column: csv_cell(cell) for column, cell in row.items()} for row in failed)
    return _csv(COLUMNS, chain(*map(_class_rows, records), cells))


def shares_csv(shares: Sequence[ClassShare]) -> bytes:
    """Return the table of classes that all images share."""
    rows = (
        (one.id, csv_cell(one.name), one.images, *(_decimal(x, 6) for x in (one.mean, one.spread, one.least, one.most)))
        for one in shares
    )
    return _csv(SHARE_COLUMNS, (dict(zip(SHARE_COLUMNS, row, strict=True)) for row in rows))


def _csv(columns: Sequence[str], rows: Iterable[dict[str, Any]]) -> bytes:
    """Return RFC 4180 text in UTF-8, with the byte-order mark without which Excel misreads accents."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _class_rows(record: Record) -> Iterator[dict[str, Any]]:
    image = {
        "image": csv_cell(record.name),
        "status": "done",
        "confidence": _decimal(record.mean_confidence, 4),
        "source": csv_cell(record.source.path),
        "reason": csv_cell("; ".join(missing_outputs(record))),
        "unit": csv_cell(size_unit(record)),
    }
    for entry in record.classes:
        yield image | {
            "class": entry.id,
            "pixels": entry.pixels,
            "share": _decimal(entry.share, 6),
            "regions": entry.regions,
            "ground_area_m2": _decimal(entry.ground_area, 4),
            "name": csv_cell(entry.name),
            "size": f"{class_size(entry):.12g}",
        }


def _decimal(value: float | None, places: int) -> str:
    return "" if value is None else f"{value:.{places}f}"
