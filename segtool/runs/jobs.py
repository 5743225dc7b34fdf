"""The work of segment-pdc, segment-hier and apply on one image."""

from dataclasses import replace
from time import perf_counter

from segtool.data.model import InitialLabels, Method, Model
from segtool.data.record import Record
from segtool.engine.compatibility import check_bands
from segtool.engine.findings import level_records, lost_classes
from segtool.engine.fitting import fit_model
from segtool.engine.scaling import labelling_scale
from segtool.engine.tiling import label_raster
from segtool.runs.outputs import WANTED, write_maps
from segtool.runs.task import Job


def segment(job: Job, method: Method) -> Record:
    """Fit a model to the image, and label the image with it."""
    began = perf_counter()
    fit = fit_model([job.raster], method, job.settings, job.progress)
    record = replace(job.record, notes=job.record.notes + fit.notes, timings={"fit": perf_counter() - began})
    record = _label(replace(job, record=record), fit.model, fit.start)
    record = replace(record, notes=record.notes + lost_classes(entry.pixels for entry in record.classes))
    if "plots" in job.settings.output.save:
        from segtool.runs.plots import write_plots

        write_plots(job.folder, job.name, fit)
    return record


def apply(job: Job, model: Model) -> Record:
    """Label the image with the classes of a saved model."""
    check_bands(job.raster.info, model.bands, model.scaling.is_rgb, "the model")
    return _label(job, model, None)


def _label(job: Job, model: Model, start: InitialLabels | None) -> Record:
    began, settings, tree = perf_counter(), job.settings, level_records(model.hierarchy)
    choice = settings.output.levels
    levels = [level.k for level in tree[1:] if choice == "all" or (choice == "stable" and level.lambda_low is not None)]
    tiles = label_raster(model, job.raster, start, settings, WANTED, job.mapper, job.progress)
    written = write_maps(job.folder, job.name, job.raster, model, tiles, settings, levels)
    return replace(
        job.record,
        method=model.method,
        scale=labelling_scale(model, job.raster.info, start, settings),
        k=model.k,
        classes=written.classes,
        runners_up=model.runners_up,
        tree=tree,
        mean_confidence=written.mean_confidence,
        timings=job.record.timings | {"label_and_write": perf_counter() - began},
    )
