"""segtool apply."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from segtool.cli import options
from segtool.errors import ModelError, SettingsError
from segtool.settings.resolve import check_for_labelling

EXAMPLES = options.examples("segtool apply model.npz scans/", "segtool apply model.npz scene.tif --save geojson")


@click.command("apply", epilog=EXAMPLES)
@click.argument("model_path", metavar="MODEL", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.together(
    options.inputs, options.levels, options.output, options.mask, options.min_size, options.names, options.save
)
@options.together(options.settings_options, options.batch_options)
def command(model_path: Path, **given: Any) -> None:
    """Label images with the classes of a model, so that an id means the same in all of them.

    MODEL comes from `segtool fit`, and brings its settings. Those for input, tiling and output, and --min-size, can be
    changed. INPUT is an image, a folder that is searched recursively, or a quoted pattern.
    """
    from segtool.cli import batch
    from segtool.modes import load_model
    from segtool.runs import jobs
    from segtool.runs.task import Task
    from segtool.storage.hashing import fingerprint

    source = fingerprint(model_path)
    try:
        model = load_model(model_path)
    except ModelError as error:  # nothing can be done, as with a wrong config
        raise SettingsError(str(error)) from error
    settings = options.resolve(given, model.settings)
    check_for_labelling(model.settings, settings)
    if given["levels"] and model.hierarchy is None:
        raise SettingsError(f"--levels needs a tree, and {model_path} has none; fit it with --method hier")
    if "plots" in set(settings.output.save) - set(model.settings.output.save):
        raise SettingsError("--save plots draws the course of a fit, and apply makes none; use it with segment-pdc")
    task = Task("apply", "labels", settings, partial(jobs.apply, model=model), source)
    batch.run(task, given, Path("segtool-out", f"apply-{model_path.stem}"), base=model.settings)
