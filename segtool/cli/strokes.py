"""What segment-guided and fit share: the options for strokes, and finding their files."""

from pathlib import Path

import click

from segtool.cli import options
from segtool.errors import SettingsError
from segtool.storage.inputs import Input
from segtool.storage.strokes.pairing import StrokeFiles, find_stroke_files

NOT_WITH_STROKES = {"k": "-k", "max_k": "--max-k", "mode": "--mode", "method": "--method"}

stroke_options = options.together(
    click.option(
        "--strokes",
        metavar="FILE|DIR",
        type=click.Path(exists=True, path_type=Path),
        help="Your classes, as a map of ids, as colours or as GeoJSON. A folder is paired with the inputs by name.",
    ),
    click.option(
        "--examples",
        metavar="DIR",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="Your classes, as a sub-folder of pictures for each, named after it.",
    ),
)


def find_strokes(images: list[Input], given: options.Options) -> tuple[list[Input], StrokeFiles]:
    """Return the images to label, and the files to learn from."""
    from segtool.cli.batch import for_workers

    for name, flag in NOT_WITH_STROKES.items():
        if given.get(name) is not None:
            raise SettingsError(f"{flag} does not go with strokes or examples, which settle the classes; leave it out")
    strokes, examples = (given[name] and for_workers(given[name], given) for name in ("strokes", "examples"))
    return find_stroke_files(images, strokes, examples)
