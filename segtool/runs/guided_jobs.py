"""What a worker does with strokes: learn their classes once, and then label each image."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Fingerprint, Record
from segtool.runs.jobs import Fitted, label_image, save_fit
from segtool.runs.task import Job
from segtool.settings.root import Settings
from segtool.storage.dependencies import depends_on
from segtool.storage.hashing import fingerprint
from segtool.storage.inputs import source_path
from segtool.storage.strokes.pairing import StrokeFiles

if TYPE_CHECKING:
    from segtool.data.model import Fit, Model


def strokes_fingerprint(files: StrokeFiles, place: Path) -> Fingerprint:
    """Return one hash for all that the classes are learnt from, under the path that the user gave."""
    paths = [file for path in files.paths for file in (path, *depends_on(path))]
    parts = [(one.path, one.sha256) for one in map(fingerprint, paths)]
    return Fingerprint(source_path(place), hashlib.sha256(ascii(parts).encode()).hexdigest())


def learn(files: StrokeFiles, mapper: Mapper, progress: Progress, settings: Settings) -> Fit:
    """Fit a model to the strokes and the examples."""
    from segtool.engine.painted import PaintedImage, fit_painted, painted_example
    from segtool.parallel.threads import single_threaded
    from segtool.storage.images import open_planes
    from segtool.storage.strokes.reading import read_strokes

    with single_threaded():
        images = []
        for image, strokes in files.painted:
            planes = open_planes(image.path, settings.input, image.mask)
            images.append(PaintedImage(planes, read_strokes(strokes, planes, settings.input.page)))
        images += [painted_example(name, path, settings) for name, path in files.examples]
        return replace(fit_painted(images, settings, progress), initial=None)


def label_guided(job: Job, model: Model, strokes: Mapping[str, Path], notes: tuple[str, ...]) -> Record:
    """Label an image, with its own strokes if it has any. `strokes` are by the image's name."""
    from segtool.engine.labelling import Labelling
    from segtool.engine.painted import PaintedImage
    from segtool.storage.strokes.reading import read_strokes

    labelling = Labelling(model, job.planes, job.settings)
    if job.name in strokes:
        painted = PaintedImage(job.planes, read_strokes(strokes[job.name], job.planes, job.settings.input.page))
        labelling = replace(labelling, strokes=painted.strokes(model.legend, job.settings))
    record = label_image(job, labelling)
    return replace(record, notes=record.notes + notes)


def learn_and_save(files: StrokeFiles, mapper: Mapper, progress: Progress, settings: Settings, path: Path) -> Fitted:
    """Fit a model to the strokes and the examples, and write its file."""
    return save_fit(learn(files, mapper, progress, settings), path)
