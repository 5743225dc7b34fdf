"""segtool features."""

from pathlib import Path
from typing import Any

import click

from segtool.cli import options

EXAMPLES = options.examples("segtool features photo.jpg", "segtool features scans/ --set features.wavelengths=4,8,16")


@click.command("features", epilog=EXAMPLES)
@options.together(options.inputs, options.output, options.mask, options.settings_options, options.batch_options)
def command(**given: Any) -> None:
    """Write each image's channels and site histograms, as an .npz file and a contact sheet.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern.
    """
    from segtool.cli import batch
    from segtool.runs import jobs
    from segtool.runs.task import Task

    task = Task("features", "features", options.resolve(given), jobs.write_feature_files)
    batch.run(
        task,
        given,
        Path("segtool-out", "features"),
        lambda record, folder: f"{record.name} -> {', '.join(str(folder.root / file) for file in record.files)}",
    )
