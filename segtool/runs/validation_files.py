"""The `validate` command's work: on an image, or on one record of a finished run."""

from dataclasses import replace
from pathlib import Path

from segtool.data.labels import RequestedMaps
from segtool.data.model import Fit
from segtool.data.progress import Mapper, Progress
from segtool.data.record import Record
from segtool.engine.findings import level_records
from segtool.engine.validation import validate_model, validate_record
from segtool.errors import InputError
from segtool.report.overlay import display
from segtool.runs.previews import PREVIEW_SIDE, Preview, read_previews, reduced
from segtool.runs.records import read_record
from segtool.runs.task import Job
from segtool.storage.run_folder import RunFolder
from segtool.storage.spool import spooled


def validate_image(job: Job) -> Record:
    """Grow the tree that `segment-hier` would, and write its plots but no labels."""
    from segtool.engine.fitting import fit_model
    from segtool.runs.plots import write_tree_plots

    fit = fit_model([job.raster], "hier", job.settings, job.progress)
    model = fit.model
    write_tree_plots(job.folder, job.name, validate_model(model), _preview(job, fit))
    found = replace(job.record, method="hier", scale=model.scale, notes=job.record.notes + fit.notes)
    return replace(found, k=model.k, runners_up=model.runners_up, tree=level_records(model.hierarchy))


def validate_finished(
    path: Path, mapper: Mapper, progress: Progress, *, folder: RunFolder, plots: bool, overwrite: bool
) -> Record:
    """Return the record at `path`, with the plots of its tree as its files. Those that exist are not drawn again."""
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

        write_tree_plots(folder, record.name, validation, read_previews(folder, record.name, len(record.tree)))
    return replace(record, files=tuple(place.relative_to(folder.root).as_posix() for place in places if place.exists()))


def _preview(job: Job, fit: Fit) -> Preview:
    """Label the image tile by tile, and keep only a thumbnail's worth."""
    from segtool.engine.tiling import label_raster

    tiles = label_raster(
        fit.model, job.raster, fit.start, job.settings, RequestedMaps(leaves=True), job.mapper, job.progress
    )
    with spooled(tiles, job.raster.info.rows, job.raster.info.cols) as strips:
        tile, maps = reduced(job.raster, strips, PREVIEW_SIDE)
    return Preview(display(tile), maps.finest)
