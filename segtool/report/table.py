"""summary.csv: a row for each class of each image, and one for each failure."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

from segtool.data.record import Failure, Record
from segtool.report.text import csv_cell

COLUMNS = ("image", "status", "class", "pixels", "share", "regions", "ground_area_m2", "confidence", "source", "reason")


def summary_csv(records: Sequence[Record], failures: Sequence[Failure]) -> bytes:
    """Return RFC 4180 text in UTF-8, with the byte-order mark without which Excel misreads accents."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for record in records:
        writer.writerows(_class_rows(record))
    for failure in failures:
        cells = {"image": failure.name, "status": "failed", "source": failure.source, "reason": failure.reason}
        writer.writerow({column: csv_cell(cell) for column, cell in cells.items()})
    return text.getvalue().encode("utf-8-sig")


def _class_rows(record: Record) -> Iterator[dict[str, Any]]:
    image = {"image": csv_cell(record.name), "status": "done", "source": csv_cell(record.source.path)}
    for entry in record.classes:
        yield image | {
            "class": entry.id,
            "pixels": entry.pixels,
            "share": _decimal(entry.share, 6),
            "regions": entry.regions,
            "ground_area_m2": _decimal(entry.ground_area, 4),
            "confidence": _decimal(record.mean_confidence, 4),
        }


def _decimal(value: float | None, places: int) -> str:
    return "" if value is None else f"{value:.{places}f}"
