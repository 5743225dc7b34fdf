"""segtool segment-pdc."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from segtool.cli import options

EXAMPLES = options.examples(
    "segtool segment-pdc photo.jpg -k 3",
    "segtool segment-pdc scans/ -o run --min-size 200 --save regions,geojson",
)


@click.command("segment-pdc", epilog=EXAMPLES)
@options.together(
    options.inputs, options.k, options.output, options.mask, options.min_size, options.names, options.save
)
@options.together(options.settings_options, options.batch_options)
def command(**given: Any) -> None:
    """Find flat classes by parametric distributional clustering.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern. Each image gets classes of its own;
    for classes that many images share, see `segtool fit`.
    """
    from segtool.cli import batch
    from segtool.runs import jobs
    from segtool.runs.task import Task

    settings = options.resolve(given)
    task = Task("segment-pdc", "labels", settings, partial(jobs.segment, method="pdc"))
    batch.run(task, given, Path("segtool-out", f"pdc-{options.k_name(settings)}"))
