"""What each command has a worker do. The libraries are imported within, so that skipping an image stays quick."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Record
from segtool.errors import InputError
from segtool.frozen import frozen
from segtool.runs.records import read_record
from segtool.runs.staging import staging
from segtool.runs.task import Job
from segtool.settings.root import Settings
from segtool.storage.atomic import write_bytes
from segtool.storage.inputs import Input
from segtool.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from segtool.data.labels import LabelMaps
    from segtool.data.model import Fit, Method, Model
    from segtool.data.raster import Raster, Window
    from segtool.engine.labelling import Labelling


def segment(job: Job, method: Method) -> Record:
    """Fit a model to the image, and label the image with it."""
    from segtool.engine.fitting import fit_model
    from segtool.engine.labelling import Labelling, lost_classes

    began = perf_counter()
    fit = fit_model(job.planes, method, job.settings, job.progress, reusable=False)
    job = replace(job, record=replace(job.record, timings={"fit": perf_counter() - began}))
    record = label_image(job, Labelling(fit.model, job.planes, job.settings, fit.initial, lightings=fit.lightings))
    if "plots" in job.settings.output.save:
        from segtool.runs.outputs import attempted
        from segtool.runs.plots import write_plots

        failed = attempted({"plots": lambda: write_plots(job.folder, job.name, fit)})
        record = replace(record, failed_outputs=record.failed_outputs | failed)
    return replace(record, notes=record.notes + fit.notes + lost_classes(entry.pixels for entry in record.classes))


def apply(job: Job, model: Model) -> Record:
    """Label the image with the classes of a saved model."""
    from segtool.engine.labelling import Labelling

    return label_image(job, Labelling(model, job.planes, job.settings))


def label_image(job: Job, labelling: Labelling) -> Record:
    """Write an image's labels, and return its record."""
    from segtool.engine.validation import level_records
    from segtool.runs.outputs import REQUESTED, write_maps

    began, model = perf_counter(), replace(labelling.model, legend=labelling.legend)
    tree, choice = level_records(model.hierarchy), job.settings.output.levels
    levels = [level.k for level in tree[1:] if choice == "all" or (choice == "stable" and level.lambda_low is not None)]
    scales, notes = [], []

    def planes() -> Iterator[Iterable[tuple[Window, LabelMaps]]]:
        for plane in labelling.each_plane(REQUESTED, job.mapper, job.progress):
            scales.append(plane.scale)
            notes.append(plane.notes)
            yield plane.tiles

    written = write_maps(job.folder, job.name, job.planes, model, planes(), job.settings, levels)
    return replace(
        job.record,
        method=model.method,
        mode=model.mode,
        planes=len(job.planes),
        scale=scales[0],
        k=model.k,
        classes=written.classes,
        unit=written.unit,
        failed_outputs=written.failed_outputs,
        runners_up=model.runners_up,
        tree=tree,
        mean_confidence=written.mean_confidence,
        confusions=_confusions(model),
        notes=labelling.joined_notes(notes),
        timings=job.record.timings | {"label_and_write": perf_counter() - began},
    )


def write_feature_files(job: Job) -> Record:
    """Write the arrays and the contact sheet."""
    from segtool.engine.features import whole_features
    from segtool.report.contact_sheet import contact_sheet
    from segtool.storage.feature_file import write_features

    scale, tile, features = whole_features(job.planes, job.settings)
    write_features(job.folder.features(job.name, ".npz"), features, scale)
    write_bytes(job.folder.features(job.name, ".png"), contact_sheet(tile, features))
    return replace(job.record, scale=scale, notes=job.planes[0].info.notes)


def validate_image(job: Job) -> Record:
    """Grow the tree that `segment-hier` would, and write its plots but no labels."""
    from segtool.data.labels import RequestedMaps
    from segtool.engine.fitting import fit_model
    from segtool.engine.labelling import Labelling
    from segtool.engine.validation import level_records, validate_model
    from segtool.report.overlay import display
    from segtool.runs.plots import write_tree_plots
    from segtool.runs.previews import PREVIEW_SIDE, Preview, reduced
    from segtool.storage.spool import spooled

    fit = fit_model(job.planes, "hier", job.settings, job.progress, reusable=False)
    model, shown = fit.model, job.planes[len(job.planes) // 2]
    labelling = Labelling(model, [shown], job.settings, fit.initial, lightings=fit.lightings if fit.initial else {})
    (plane,) = labelling.each_plane(RequestedMaps(leaves=True), job.mapper, job.progress)
    with spooled(plane.tiles, shown.info.rows, shown.info.cols) as strips:
        tile, maps = reduced(shown, strips, PREVIEW_SIDE)
    write_tree_plots(job.folder, job.name, validate_model(model), Preview(display(tile), maps.finest))
    found = replace(job.record, method="hier", mode=model.mode, scale=model.scale, notes=plane.notes + fit.notes)
    return replace(found, k=model.k, runners_up=model.runners_up, tree=level_records(model.hierarchy))


def validate_finished(
    path: Path, mapper: Mapper, progress: Progress, *, folder: RunFolder, plots: bool, overwrite: bool
) -> Record:
    """Return the record at `path`, with the plots of its tree as its files. Those that exist are not drawn again."""
    from segtool.engine.validation import validate_record

    record = read_record(path)
    if not record.tree:
        if record.settings.get("k") != "auto" and not record.runners_up:
            raise InputError(f"{record.name} has no tree, as {record.command} made it; validate the image itself")
        return replace(record, files=())
    # The name in a record says where to write, so it must be the record's own.
    if path not in (folder.record(record.name), folder.record(record.name, "validation")):
        raise InputError(f"{path} is the record of {record.name}; give it back its name")
    validation, places = validate_record(record), folder.tree_plots(record.name)
    if plots and record.command != "validate" and (overwrite or not all(place.exists() for place in places)):
        from segtool.runs.plots import write_tree_plots
        from segtool.runs.previews import read_previews

        with staging(folder, record.name, overwrite) as stage:
            preview = read_previews(folder, record.name, len(record.tree))
            write_tree_plots(stage.folder, record.name, validation, preview)
            stage.publish(stage.new_files(), way_out="move it away, or use --overwrite")
    return replace(record, files=tuple(place.relative_to(folder.root).as_posix() for place in places if place.exists()))


@frozen
class Fitted:
    """What the command says of a fit."""

    k: int
    method: str
    mode: str
    runners_up: tuple[int, ...]
    notes: tuple[str, ...]
    ids: tuple[int, ...]
    names: tuple[str, ...]
    confusions: tuple[tuple[float, ...], ...]


def inspect_image(image: Input, mapper: Mapper, progress: Progress, settings: Settings) -> Sequence[Raster]:
    """Check that a file can be read, and return planes that hold none of its pixels."""
    from segtool.parallel.threads import single_threaded
    from segtool.storage.images import open_planes

    if image.problem is not None:
        raise InputError(image.problem)
    with single_threaded():
        return open_planes(image.path, settings.input, image.mask).closed


def fit_and_save(
    rasters: Sequence[Raster], mapper: Mapper, progress: Progress, method: Method, settings: Settings, path: Path
) -> Fitted:
    """Fit a model and write its file."""
    from segtool.engine.fitting import fit_model
    from segtool.parallel.threads import single_threaded

    with single_threaded():
        return save_fit(fit_model(rasters, method, settings, progress), path)


def save_fit(fit: Fit, path: Path) -> Fitted:
    """Write a model's file."""
    from segtool.storage.model_file import save_model

    model, legend = fit.model, fit.model.legend
    save_model(model, path)
    return Fitted(
        model.k, model.method, model.mode, model.runners_up, fit.notes, legend.ids, legend.names, _confusions(model)
    )


def _confusions(model: Model) -> tuple[tuple[float, ...], ...]:
    return () if model.confusions is None else tuple(map(tuple, model.confusions.round(4).tolist()))
