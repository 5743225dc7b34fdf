"""segtool config."""

from typing import Any

import click

from segtool.cli import options
from segtool.settings.reference import commented_yaml

EXAMPLES = options.examples(
    "segtool config -c paper-pdc --set anneal.cooling=0.9 > mine.yaml", "segtool segment-pdc photo.jpg -c mine.yaml"
)


@click.command("config", epilog=EXAMPLES)
@options.together(
    options.k, options.max_k, options.levels, options.min_size, options.names, options.save, options.settings_options
)
def command(**given: Any) -> None:
    """Print the resolved settings as commented YAML, which -c takes back.

    A later source wins: the default, then -c, then --set, then a flag.
    """
    click.echo("\n".join(commented_yaml(options.resolve(given))).encode())
