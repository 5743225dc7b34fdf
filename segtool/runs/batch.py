"""Many images through one task, into one run folder. This module loads no numpy until an image must be read."""

import platform
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Record
from segtool.errors import InputError, SegtoolError
from segtool.frozen import frozen
from segtool.parallel.heap import use_huge_pages
from segtool.parallel.workers import Pool
from segtool.runs.failures import note_outcome
from segtool.runs.records import read_record, write_record
from segtool.runs.resuming import earlier_result, is_complete, with_outputs
from segtool.runs.staging import Stage, check_destination, staging, sweep
from segtool.runs.task import Job, Outcome, Task
from segtool.settings.resolve import differences, to_mapping
from segtool.settings.root import Settings
from segtool.storage.atomic import writing
from segtool.storage.dependencies import depends_on
from segtool.storage.hashing import fingerprint
from segtool.storage.inputs import Input
from segtool.storage.run_folder import Product, RunFolder, is_record
from segtool.version import VERSION

DEFAULTS = to_mapping(Settings())
LIBRARIES = ("numpy", "llvmlite", "cv2")  # those whose arithmetic decides a result


@frozen
class Batch:
    """A task, and where its results go."""

    task: Task
    folder: RunFolder
    overwrite: bool

    def run(self, images: Sequence[Input], pool: Pool) -> Generator[tuple[Input, Outcome], None, None]:
        """Yield the outcome of each image, in order. One that fails stops no other."""
        read = [path for image in images for path in (image.path, image.mask) if path]
        read += [Path(given.path) for given in (self.task.model, self.task.strokes) if given]
        check_destination(self.folder, read, self.overwrite)
        if len(images) > 1 and not self.folder.is_run():
            with writing(self.folder.root):  # so that a folder that cannot be made is reported once
                self.folder.private.mkdir(parents=True, exist_ok=True)
        try:
            with closing(pool.map(self._one, images)) as results:
                for image, result in zip(images, results, strict=True):
                    outcome = _failed(image, result) if isinstance(result, SegtoolError) else result
                    if self.task.product == "labels":
                        note_outcome(self.folder, image, outcome, self.overwrite)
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

        use_huge_pages()
        from segtool.parallel.threads import single_threaded
        from segtool.storage.images import open_planes

        planes = open_planes(image.path, task.settings.input, image.mask)  # a bad file leaves nothing behind
        info, reading = planes.info, time.perf_counter() - began
        with staging(self.folder, image.name, self.overwrite) as stage:
            if (old := self._earlier(image, record)) and is_complete(self.folder, old, task.settings):
                return Outcome("skipped", old)  # another process was quicker
            stage.check(self._stale(stage, record, old))  # again when publishing; now it saves the work
            settings = task.settings
            if old:
                settings = with_outputs(settings, old)
                record = replace(record, settings=to_mapping(settings))
            record = replace(record, rows=info.rows, cols=info.cols, bands=info.bands, white_level=info.white)
            with single_threaded():
                record = task.work(Job(image.name, planes, settings, stage.folder, record, mapper, progress))
            timings = {"read": reading, **record.timings, "total": time.perf_counter() - began}
            record = replace(
                record,
                versions=_versions(),
                timings={step: round(seconds, 4) for step, seconds in timings.items()},
                files=tuple(stage.new_files()),
            )
            self._publish(stage, record, old)
        return Outcome("done", record)

    def _blank_record(self, image: Input) -> Record:
        settings = to_mapping(self.task.settings)
        return Record(
            name=image.name,
            command=self.task.command,
            source=fingerprint(image.path),
            mask=fingerprint(image.mask) if image.mask else None,
            side_files=tuple(
                fingerprint(side) for path in (image.path, image.mask) if path for side in depends_on(path)
            ),
            model=self.task.model,
            strokes=self.task.strokes,
            settings=settings,
            versions={"segtool": VERSION},
            changed_settings=differences(DEFAULTS, settings),
        )

    def _earlier(self, image: Input, record: Record) -> Record | None:
        return None if self.overwrite else earlier_result(self.folder, self.task.product, image, record)

    def _publish(self, stage: Stage, record: Record, old: Record | None) -> None:
        """The old record goes first and the new one comes last, so that a record never stands for other files."""
        path = stage.folder.record(record.name, self.task.product)
        write_record(path, record)
        last, stale = stage.folder.relative(path), self._stale(stage, record, old)
        if self.task.product == "labels" and old is None and stale and self.folder.report.exists():
            from segtool.runs.summary import withdraw_page

            stage.check([*record.files, *stale])
            withdraw_page(self.folder)
        stage.publish([*record.files, last], sorted(stale, key=lambda file: not is_record(file)))

    def _stale(self, stage: Stage, record: Record, old: Record | None) -> list[str]:
        """List the files that must go for a new result. `old` is an earlier one that it only repeats or adds to."""
        name, product = record.name, self.task.product
        if old is not None:
            own = {*old.files, self.folder.relative(self.folder.record(name, product))}
            return [file for file in stage.ledger.files if file in own]
        products = [product, *self._outdated_by(record)] if product == "labels" else [product]
        return [file for file in stage.ledger.files if any(self.folder.belongs_to(file, name, p) for p in products)]

    def _outdated_by(self, record: Record) -> Iterator[Product]:
        """Yield this name's other products, if they were made from another image."""
        for product in get_args(Product):
            with suppress(InputError):
                if (
                    product != "labels"
                    and read_record(self.folder.record(record.name, product)).source != record.source
                ):
                    yield product


def _failed(image: Input, error: SegtoolError) -> Outcome:
    return Outcome("failed", reason=str(error) if image.path.name in str(error) else f"{image.path}: {error}")


def _versions() -> dict[str, str]:
    loaded = {name: sys.modules[name].__version__ for name in LIBRARIES if name in sys.modules}
    return {"segtool": VERSION, "python": platform.python_version(), **loaded}
