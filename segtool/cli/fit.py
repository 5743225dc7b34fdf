"""segtool fit."""

import os
import shlex
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from segtool.cli import options
from segtool.cli.main import FAILED
from segtool.errors import SegtoolError, SettingsError
from segtool.storage.suffixes import IMAGE_SUFFIXES

EXAMPLES = options.examples("segtool fit scans/ -k 5 -o model.npz", "segtool apply model.npz scans/")


@click.command("fit", epilog=EXAMPLES)
@options.together(options.inputs, options.k)
@click.option("--method", type=click.Choice(["pdc", "hier"]), default="pdc", show_default=True, help="The solver.")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file to write."
)
@options.together(
    options.max_k, options.mask, options.min_size, options.names, options.settings_options, options.batch_options
)
def command(method: Literal["pdc", "hier"], output: Path, **given: Any) -> None:
    """Find one set of classes in a sample of many images, and save it for `segtool apply`.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern. An image that cannot be read is
    reported and left out.
    """
    from segtool.cli import batch
    from segtool.cli.terminal import counted
    from segtool.runs import jobs
    from segtool.settings.resolve import to_mapping

    settings, terminal = options.resolve(given), batch.open_terminal(given)
    images = batch.find_images(given, terminal, names_matter=False)
    _check_output(output, [path for image in images for path in (image.path, image.mask) if path], given["overwrite"])
    rasters = []
    with closing(batch.open_pool(given, terminal)) as pool:
        with terminal.bar(len(images)):
            for result in pool.map(partial(jobs.inspect_image, settings=settings), images):
                if isinstance(result, SegtoolError):
                    terminal.error(str(result))
                else:
                    rasters.append(result)
                terminal.advance()
        if rasters:
            path = batch.for_workers(output, given)
            work = partial(jobs.fit_and_save, method=method, settings=settings, path=path)
            fitted = batch.run_one(pool, work, rasters)
            line = f"{counted(fitted.k, 'class', 'es')} from {counted(len(rasters), 'image')} -> {output}"
            data = {"model": str(output), "method": method, "images": len(rasters), **to_mapping(fitted)}
            terminal.result(line + "".join(f" [{note}]" for note in fitted.notes), data)
            terminal.remark(f"label images with `segtool apply {shlex.quote(str(output))} INPUT...`")
    if len(rasters) < len(images):
        click.get_current_context().exit(FAILED)


def _check_output(output: Path, inputs: list[Path], overwrite: bool) -> None:
    if output.suffix.lower() in IMAGE_SUFFIXES or os.path.realpath(output) in map(os.path.realpath, inputs):
        raise SettingsError(f"-o {output} names an image; a model needs a name of its own, such as model.npz")
    if os.path.lexists(output) and not overwrite:
        raise SettingsError(f"{output} exists; use another -o, or --overwrite")
