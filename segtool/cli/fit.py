"""segtool fit."""

import os
import shlex
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segtool.cli import options
from segtool.cli.main import FAILED
from segtool.cli.strokes import find_strokes, stroke_options
from segtool.cli.terminal import Terminal, counted
from segtool.errors import SegtoolError, SettingsError
from segtool.settings.resolve import to_mapping
from segtool.storage.suffixes import IMAGE_SUFFIXES

if TYPE_CHECKING:
    from segtool.runs.jobs import Fitted

EXAMPLES = options.examples(
    "segtool fit scans/ -k 5 -o model.npz",
    "segtool fit scans/ --strokes strokes/ -o model.npz",
    "segtool apply model.npz scans/",
)


@click.command("fit", epilog=EXAMPLES)
@options.together(options.inputs, options.k, stroke_options)
@click.option("--method", type=click.Choice(["pdc", "hier"]), help="The solver, without strokes. [default: pdc]")
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The model file to write."
)
@options.together(options.max_k, options.mask, options.min_size, options.names)
@options.together(options.settings_options, options.batch_options)
def command(output: Path, **given: Any) -> None:
    """Find one set of classes for many images, and save it for `segtool apply`.

    INPUT is an image, a folder that is searched recursively, or a quoted pattern. With strokes or examples the classes
    are yours. Without them, they are found in a sample of all inputs, less any that cannot be read.
    """
    import segtool.storage.images  # noqa: F401  # planes pass through this process, and forked workers inherit this
    from segtool.cli import batch
    from segtool.runs import guided_jobs, jobs

    settings, terminal = options.resolve(given), batch.open_terminal(given)
    images, files = batch.find_images(given, terminal, names_matter=False), None
    if given["strokes"] or given["examples"]:
        images, files = find_strokes(images, given)
    read = [path for image in images for path in (image.path, image.mask) if path] + (files.paths if files else [])
    _check_output(output, read, given["overwrite"])
    choices: dict[str, Any] = {"settings": settings, "path": batch.for_workers(output, given)}
    with closing(batch.open_pool(given, terminal)) as pool:
        if files:
            fitted = batch.run_one(pool, partial(guided_jobs.learn_and_save, **choices), files)
            _show(fitted, len(files.painted) + len(files.examples), output, terminal)
            return
        readable = []
        with terminal.bar(len(images)):
            for result in pool.map(partial(jobs.inspect_image, settings=settings), images):
                if isinstance(result, SegtoolError):
                    terminal.error(str(result))
                else:
                    readable.append(result)
                terminal.advance()
        if readable:
            work = partial(jobs.fit_and_save, method=given["method"] or "pdc", **choices)
            fitted = batch.run_one(pool, work, [plane for planes in readable for plane in planes])
            _show(fitted, len(readable), output, terminal)
    if len(readable) < len(images):
        click.get_current_context().exit(FAILED)


def _show(fitted: "Fitted", images: int, output: Path, terminal: Terminal) -> None:
    from segtool.report.overview import stroke_advice

    line = f"{counted(fitted.k, 'class', 'es')} from {counted(images, 'image')} as {fitted.mode} -> {output}"
    data = {"model": str(output), "images": images, **to_mapping(fitted)}
    terminal.result(line + "".join(f" [{note}]" for note in fitted.notes), data)
    for advice in stroke_advice(fitted.ids, fitted.names, fitted.confusions) if fitted.confusions else ():
        terminal.remark(advice)
    terminal.remark(f"label images with `segtool apply {shlex.quote(str(output))} INPUT...`")


def _check_output(output: Path, inputs: list[Path], overwrite: bool) -> None:
    if output.suffix.lower() in IMAGE_SUFFIXES or os.path.realpath(output) in map(os.path.realpath, inputs):
        raise SettingsError(f"-o {output} names an image; a model needs a name of its own, such as model.npz")
    if os.path.lexists(output) and not overwrite:
        raise SettingsError(f"{output} exists; use another -o, or --overwrite")
