"""Many images through one task, into one run folder. This module loads no numpy until an image must be read."""

import os
import platform
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Failure, Record
from segtool.errors import InputError, SegtoolError
from segtool.parallel.workers import Pool
from segtool.runs.records import read_failure, read_record, write_record
from segtool.runs.resuming import OtherSettingsError, earlier_result, is_complete, with_outputs
from segtool.runs.staging import check_destination, publish, staged_files, staging, sweep
from segtool.runs.task import Job, Outcome, Task
from segtool.settings.resolve import differences, to_mapping
from segtool.settings.root import Settings
from segtool.storage.atomic import writing
from segtool.storage.hashing import fingerprint
from segtool.storage.inputs import Input, source_path
from segtool.storage.run_folder import Product, RunFolder
from segtool.version import VERSION

LIBRARIES = ("numpy", "llvmlite", "cv2")  # those whose arithmetic decides a result


@dataclass(frozen=True)
class Batch:
    """A task, and where its results go."""

    task: Task
    folder: RunFolder
    overwrite: bool

    def run(self, images: Sequence[Input], pool: Pool) -> Generator[tuple[Input, Outcome], None, None]:
        """Yield the outcome of each image, in order. One that fails stops no other."""
        read = [path for image in images for path in (image.path, image.mask) if path]
        check_destination(self.folder, read + ([Path(self.task.model.path)] if self.task.model else []), self.overwrite)
        if len(images) > 1 and not self.folder.is_run():
            with writing(self.folder.root):  # so that a folder that cannot be made is reported once
                self.folder.private.mkdir(parents=True, exist_ok=True)
        try:
            with closing(pool.map(self._one, images)) as results:
                for image, result in zip(images, results, strict=True):
                    outcome = _failed(image, result) if isinstance(result, SegtoolError) else result
                    self._note_failure(image, outcome)
                    yield image, outcome
        finally:
            sweep(self.folder)

    def _one(self, image: Input, mapper: Mapper, progress: Progress) -> Outcome:
        """Skip an image, or make and publish its result. This runs in a worker."""
        if image.problem is not None:
            raise InputError(image.problem)
        began, task = time.perf_counter(), self.task
        record = self._blank_record(image)
        if (old := self._earlier(image, record)) and is_complete(self.folder, old, task.settings):
            return Outcome("skipped", old)

        from segtool.parallel.threads import single_threaded
        from segtool.storage.images import open_raster

        raster = open_raster(image.path, task.settings.input, image.mask)  # a bad file leaves nothing behind
        info, reading = raster.info, time.perf_counter() - began
        with staging(self.folder, image.name) as stage:
            if (old := self._earlier(image, record)) and is_complete(self.folder, old, task.settings):
                return Outcome("skipped", old)  # another process was quicker
            settings = with_outputs(task.settings, old) if old else task.settings
            record = replace(record, rows=info.rows, cols=info.cols, bands=info.bands, white_level=info.white)
            record = replace(record, settings=to_mapping(settings))
            with single_threaded():
                record = task.work(Job(image.name, [raster], settings, stage, record, mapper, progress))
            timings = {"read": reading, **record.timings, "total": time.perf_counter() - began}
            record = replace(
                record,
                versions=_versions(),
                timings={step: round(seconds, 4) for step, seconds in timings.items()},
                files=staged_files(stage),
            )
            self._publish(stage, record, replaces=old is None)
        return Outcome("done", record)

    def _blank_record(self, image: Input) -> Record:
        settings = to_mapping(self.task.settings)
        return Record(
            name=image.name,
            command=self.task.command,
            source=fingerprint(image.path),
            mask=fingerprint(image.mask) if image.mask else None,
            model=self.task.model,
            strokes=self.task.strokes,
            settings=settings,
            versions={"segtool": VERSION},
            changed_settings=differences(to_mapping(Settings()), settings),
        )

    def _earlier(self, image: Input, record: Record) -> Record | None:
        return None if self.overwrite else earlier_result(self.folder, self.task.product, image, record)

    def _publish(self, stage: RunFolder, record: Record, replaces: bool) -> None:
        """The old record goes first and the new one comes last, so that a record never stands for other files."""
        name, product = record.name, self.task.product
        write_record(stage.record(name, product), record)
        stale = [self.folder.record(name, product)]
        if replaces:
            stale += self.folder.possible_files(name, product)
            stale += self._outdated_by(record) if product == "labels" else []
        last = stage.record(name, product).relative_to(stage.root).as_posix()
        publish(stage, self.folder, [*record.files, last], stale)

    def _outdated_by(self, record: Record) -> Iterator[Path]:
        """Yield the files of this name's other products, if they were made from another image."""
        for product in get_args(Product):
            path = self.folder.record(record.name, product)
            with suppress(InputError):
                if product != "labels" and read_record(path).source != record.source:
                    yield from (path, *self.folder.possible_files(record.name, product))

    def _note_failure(self, image: Input, outcome: Outcome) -> None:
        """Keep a failure's reason for the report, until that image succeeds. A lone failure starts no run folder."""
        if self.task.product != "labels" or not image.name:
            return
        path = self.folder.failure(image.name)
        with suppress(SegtoolError, OSError):  # the user is told anyway, and the disk may be full
            if outcome.status == "failed" and self.folder.is_run():
                write_record(path, Failure(image.name, source_path(image.path), str(outcome.reason)))
            elif outcome.record and os.path.lexists(path) and read_failure(path).source == outcome.record.source.path:
                path.unlink()


def _failed(image: Input, error: SegtoolError) -> Outcome:
    reason = str(error) if image.path.name in str(error) else f"{image.path}: {error}"
    return Outcome("refused" if isinstance(error, OtherSettingsError) else "failed", reason=reason)


def _versions() -> dict[str, str]:
    loaded = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    return {"segtool": VERSION, "python": platform.python_version(), **loaded}
