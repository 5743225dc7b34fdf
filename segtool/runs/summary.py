"""A run's summary.csv, classes.csv and report.html, made from its records alone."""

import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from segtool.data.record import Failure, Record
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.report.gallery import Entry, report_html
from segtool.report.overview import class_shares
from segtool.report.table import shares_csv, summary_csv
from segtool.runs import records as stored
from segtool.runs.ledger import ProtectedError
from segtool.runs.staging import staging
from segtool.storage.atomic import write_bytes
from segtool.storage.run_folder import REPORT, REPORT_FILES, RunFolder, is_output


@frozen
class Summary:
    """What a report holds."""

    done: int
    failed: int
    unreadable: tuple[Failure, ...]  # records that could not be read; they count as failed
    files: tuple[str, ...]  # that were written, below the run folder
    refusals: tuple[str, ...]  # why the others were not


def write_report(folder: RunFolder, overwrite: bool = False) -> Summary:
    """Rebuild the files. A damaged record is listed as a failure, and does not stop the rest."""
    unreadable: list[Failure] = []
    files, refusals = [], []
    way_out = f"move it away and run `segtool report {shlex.quote(str(folder.root))}`, or add --overwrite to that"
    with staging(folder, REPORT, overwrite) as stage:  # its lock lets the last of several processes report them all
        records = _read_all(stored.read_record, stored.record_paths(folder), folder.records(), unreadable)
        failures = _read_all(stored.read_failure, stored.failure_paths(folder), folder.failures, unreadable)
        failures += unreadable
        write_bytes(stage.folder.summary, summary_csv(records, failures))
        if shares := class_shares(records):
            write_bytes(stage.folder.classes, shares_csv(shares))
        entries = [_entry(record) for record in records]
        write_bytes(stage.folder.report, report_html(folder.root.resolve().name, entries, failures))
        made = stage.new_files()
        for file in sorted({*made, *stage.ledger.files}, key=REPORT_FILES.index):
            new, stale = ([file], []) if file in made else ([], [file])
            try:
                stage.publish(new, stale, way_out)
                files += new
            except ProtectedError as error:
                refusals.append(str(error))
    return Summary(len(records), len(failures), tuple(unreadable), tuple(files), tuple(refusals))


def withdraw_page(folder: RunFolder) -> None:
    """Remove report.html before a result is replaced, since it would show the new picture beside the old legend."""
    with suppress(ProtectedError), staging(folder, REPORT) as stage:
        stage.publish([], [folder.relative(folder.report)])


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
    pictures = (here.relative(place(record.name)) for place in (here.overlay, here.preview, here.leaves))
    overlay, preview, leaves = pictures
    thumbnail = here.relative(here.thumbnail(record.name))
    results = [file for file in record.files if is_output(file) and file not in (preview, leaves, thumbnail)]
    files = (*results, here.relative(here.record(record.name)))
    return Entry(record, overlay, preview, leaves, thumbnail if thumbnail in record.files else None, files)
