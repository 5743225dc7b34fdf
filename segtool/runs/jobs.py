"""What each command has a worker do. The libraries are imported within, so that skipping an image stays quick."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Record
from segtool.errors import InputError
from segtool.runs.records import read_record
from segtool.runs.task import Job
from segtool.settings.root import Settings
from segtool.storage.atomic import write_bytes
from segtool.storage.inputs import Input
from segtool.storage.run_folder import RunFolder

if TYPE_CHECKING:
    from segtool.data.model import InitialLabels, Method, Model
    from segtool.data.raster import Raster


def segment(job: Job, method: Method) -> Record:
    """Fit a model to the image, and label the image with it."""
    from segtool.engine.fitting import fit_model
    from segtool.engine.results import lost_classes

    began = perf_counter()
    fit = fit_model([job.raster], method, job.settings, job.progress)
    record = replace(job.record, notes=job.record.notes + fit.notes, timings={"fit": perf_counter() - began})
    record = _label(replace(job, record=record), fit.model, fit.initial)
    record = replace(record, notes=record.notes + lost_classes(entry.pixels for entry in record.classes))
    if "plots" in job.settings.output.save:
        from segtool.runs.plots import write_plots

        write_plots(job.folder, job.name, fit)
    return record


def apply(job: Job, model: Model) -> Record:
    """Label the image with the classes of a saved model."""
    from segtool.engine.fitting import check_bands

    check_bands(job.raster.info, model.bands, model.is_rgb, "the model")
    return _label(job, model, None)


def _label(job: Job, model: Model, initial: InitialLabels | None) -> Record:
    from segtool.engine.scaling import labelling_scale
    from segtool.engine.tiling import label_raster
    from segtool.engine.validation import level_records
    from segtool.runs.outputs import REQUESTED, write_maps

    began, settings, tree = perf_counter(), job.settings, level_records(model.hierarchy)
    choice = settings.output.levels
    levels = [level.k for level in tree[1:] if choice == "all" or (choice == "stable" and level.lambda_low is not None)]
    tiles = label_raster(model, job.raster, initial, settings, REQUESTED, job.mapper, job.progress)
    written = write_maps(job.folder, job.name, job.raster, model, tiles, settings, levels)
    return replace(
        job.record,
        method=model.method,
        mode=model.mode,
        scale=labelling_scale(model, job.raster.info, initial, settings),
        k=model.k,
        classes=written.classes,
        runners_up=model.runners_up,
        tree=tree,
        mean_confidence=written.mean_confidence,
        timings=job.record.timings | {"label_and_write": perf_counter() - began},
    )


def write_feature_files(job: Job) -> Record:
    """Write the arrays and the contact sheet."""
    from segtool.engine.features import whole_features
    from segtool.report.contact_sheet import contact_sheet
    from segtool.storage.feature_file import write_features

    scale, tile, features = whole_features(job.raster, job.settings)
    write_features(job.folder.features(job.name, ".npz"), features, scale)
    write_bytes(job.folder.features(job.name, ".png"), contact_sheet(tile, features))
    return replace(job.record, scale=scale)


def validate_image(job: Job) -> Record:
    """Grow the tree that `segment-hier` would, and write its plots but no labels."""
    from segtool.data.labels import RequestedMaps
    from segtool.engine.fitting import fit_model
    from segtool.engine.tiling import label_raster
    from segtool.engine.validation import level_records, validate_model
    from segtool.report.overlay import display
    from segtool.runs.plots import write_tree_plots
    from segtool.runs.previews import PREVIEW_SIDE, Preview, reduced
    from segtool.storage.spool import spooled

    fit = fit_model([job.raster], "hier", job.settings, job.progress)
    model, requested = fit.model, RequestedMaps(leaves=True)
    tiles = label_raster(model, job.raster, fit.initial, job.settings, requested, job.mapper, job.progress)
    with spooled(tiles, job.raster.info.rows, job.raster.info.cols) as strips:
        tile, maps = reduced(job.raster, strips, PREVIEW_SIDE)
    write_tree_plots(job.folder, job.name, validate_model(model), Preview(display(tile), maps.finest))
    found = replace(job.record, method="hier", mode=model.mode, scale=model.scale, notes=job.record.notes + fit.notes)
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
    validation, places = validate_record(record), folder.possible_files(record.name, "validation")
    if plots and record.command != "validate" and (overwrite or not all(place.exists() for place in places)):
        from segtool.runs.plots import write_tree_plots
        from segtool.runs.previews import read_previews

        write_tree_plots(folder, record.name, validation, read_previews(folder, record.name, len(record.tree)))
    return replace(record, files=tuple(place.relative_to(folder.root).as_posix() for place in places if place.exists()))


@dataclass(frozen=True)
class Fitted:
    """What the command says of a fit."""

    k: int
    mode: str
    runners_up: tuple[int, ...]
    notes: tuple[str, ...]


def inspect_image(image: Input, mapper: Mapper, progress: Progress, settings: Settings) -> Raster:
    """Check that a file can be read, and return a raster that holds none of its pixels."""
    from segtool.parallel.threads import single_threaded
    from segtool.storage.images import open_raster

    if image.problem is not None:
        raise InputError(image.problem)
    with single_threaded():
        return open_raster(image.path, settings.input, image.mask).closed


def fit_and_save(
    rasters: Sequence[Raster], mapper: Mapper, progress: Progress, method: Method, settings: Settings, path: Path
) -> Fitted:
    """Fit a model and write its file."""
    from segtool.engine.fitting import fit_model
    from segtool.parallel.threads import single_threaded
    from segtool.storage.model_file import save_model

    with single_threaded():
        fit = fit_model(rasters, method, settings, progress)
    save_model(fit.model, path)
    return Fitted(fit.model.k, fit.model.mode, fit.model.runners_up, fit.notes)
