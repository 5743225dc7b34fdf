"""segtool segment-hier."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from segtool.cli import options

EXAMPLES = options.examples(
    "segtool segment-hier aerial.png --levels stable",
    "segtool segment-hier mosaic.png -k 16 -c paper-hier",
)


@click.command("segment-hier", epilog=EXAMPLES)
@options.together(options.inputs, options.k, options.max_k, options.levels, options.output, options.mask)
@options.together(options.min_size, options.names, options.save, options.settings_options, options.batch_options)
def command(**given: Any) -> None:
    """Find a tree of nested segmentations by hierarchical pairwise clustering.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern. The labels are level k of the tree;
    --levels writes other levels too.
    """
    from segtool.cli import batch
    from segtool.runs import jobs
    from segtool.runs.task import Task

    settings = options.resolve(given)
    task = Task("segment-hier", "labels", settings, partial(jobs.segment, method="hier"))
    batch.run(task, given, Path("segtool-out", f"hier-{options.k_name(settings)}"))
