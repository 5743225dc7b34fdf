"""Keeping the reason of each failure for the report, for as long as it holds."""

import os
from collections.abc import Collection
from contextlib import suppress

from segtool.data.record import Failure
from segtool.errors import SegtoolError
from segtool.runs.records import failure_paths, read_failure, write_record
from segtool.runs.staging import staging
from segtool.runs.task import Outcome
from segtool.storage.inputs import Input, source_path
from segtool.storage.run_folder import FAILURE_OF, RunFolder


def note_outcome(folder: RunFolder, image: Input, outcome: Outcome, overwrite: bool) -> None:
    """Keep an image's failure, or forget its earlier one. A lone failure starts no run folder."""
    path = folder.failure(image.name)
    with suppress(SegtoolError):  # the user is told anyway; the disk may be full, or the file not ours
        if outcome.record is None and image.name and folder.is_run():
            with staging(folder, FAILURE_OF + image.name, overwrite) as stage:
                failure = Failure(image.name, source_path(image.path), str(outcome.reason))
                write_record(stage.folder.failure(image.name), failure)
                stage.publish(stage.new_files())
        elif outcome.record and os.path.lexists(path) and read_failure(path).source == source_path(image.path):
            _forget(folder, image.name)


def forget_deleted(folder: RunFolder, just_failed: Collection[str]) -> None:
    """Forget the failures of files that are no longer there, but for those sources that were asked for just now."""
    for path in failure_paths(folder):
        with suppress(SegtoolError):
            failure = read_failure(path)
            if path == folder.failure(failure.name) and not (
                failure.source in just_failed or os.path.lexists(failure.source)
            ):
                _forget(folder, failure.name)


def _forget(folder: RunFolder, name: str) -> None:
    with staging(folder, FAILURE_OF + name) as stage:
        stage.publish([], stage.ledger.files)
