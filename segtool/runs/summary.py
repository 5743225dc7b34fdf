"""A run's summary.csv and report.html, made from its records alone."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from segtool.data.record import Failure, Record
from segtool.errors import InputError
from segtool.report.gallery import Entry, report_html
from segtool.report.table import summary_csv
from segtool.runs import records as stored
from segtool.storage.atomic import write_bytes
from segtool.storage.run_folder import RunFolder


@dataclass(frozen=True)
class Summary:
    """What a report holds."""

    done: int
    failed: int
    unreadable: tuple[Failure, ...]  # records that could not be read; they count as failed


def write_report(folder: RunFolder) -> Summary:
    """Rebuild both files. A damaged record is listed as a failure, and does not stop the rest."""
    unreadable: list[Failure] = []
    records = _read_all(stored.read_record, stored.record_paths(folder), folder.records(), unreadable)
    failures = _read_all(stored.read_failure, stored.failure_paths(folder), folder.failures, unreadable) + unreadable
    write_bytes(folder.summary, summary_csv(records, failures))
    entries = [_entry(record) for record in records]
    write_bytes(folder.report, report_html(folder.root.resolve().name, entries, failures))
    return Summary(len(records), len(failures), tuple(unreadable))


def _read_all(
    read: Callable[[Path], stored.Entry], paths: Iterable[Path], root: Path, unreadable: list[Failure]
) -> list[stored.Entry]:
    found = []
    for path in paths:
        try:
            found.append(read(path))
        except InputError as error:
            unreadable.append(Failure(path.relative_to(root).as_posix().removesuffix(".json"), "", str(error)))
    return found


def _entry(record: Record) -> Entry:
    here = RunFolder(Path())  # relative paths survive moving the run
    return Entry(record, *(place(record.name).as_posix() for place in (here.overlay, here.preview, here.leaves)))
