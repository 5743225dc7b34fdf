"""segtool segment-guided."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from segtool.cli import options
from segtool.cli.strokes import find_strokes, stroke_options
from segtool.errors import SettingsError

EXAMPLES = options.examples(
    "segtool segment-guided scan.tif --strokes painted.png --names 1=ferrite,2=pearlite",
    "segtool segment-guided scans/ --strokes strokes/ -o run",
)


@click.command("segment-guided", epilog=EXAMPLES)
@options.together(options.inputs, stroke_options, options.output, options.mask, options.min_size, options.names)
@options.together(options.save, options.settings_options, options.batch_options)
def command(**given: Any) -> None:
    """Find the classes that you painted, in all inputs.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern. A few strokes for each class will
    do, on one image or on several. The inputs without strokes are labelled from the others.
    """
    # The model passes through this process. What it needs is loaded now, so that forked workers inherit it.
    import segtool.engine.painted
    import segtool.modes.guided  # noqa: F401
    from segtool.cli import batch
    from segtool.runs import guided_jobs
    from segtool.runs.task import Task

    if not (place := given["strokes"] or given["examples"]):
        raise SettingsError("there are no strokes; give --strokes FILE|DIR or --examples DIR, or use segment-pdc")
    settings, terminal = options.resolve(given), batch.open_terminal(given)
    images, files = find_strokes(batch.find_images(given, terminal), given)
    source = guided_jobs.strokes_fingerprint(files, place)
    with closing(batch.open_pool(given, terminal)) as pool, terminal.bar(1):
        fit = batch.run_one(pool, partial(guided_jobs.learn, settings=settings), files)
    strokes = {image.name: path for image, path in files.painted}
    work = partial(guided_jobs.label_guided, model=fit.model, strokes=strokes, notes=fit.notes)
    task = Task("segment-guided", "labels", settings, work, strokes=source)
    batch.run(task, given, Path("segtool-out", "guided"), images=images)
