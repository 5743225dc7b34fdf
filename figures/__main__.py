"""Draw every figure whose images or code have changed: python -m figures --help."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path

import click

import segtool
from benchmarks import mosaics, peers
from figures import hier, layout, pdc, runs, sources, textures
from segtool.errors import SegtoolError
from segtool.storage.atomic import write_bytes
from segtool.storage.config import presets


@click.command(help="Draw the figures of both papers. The samples stand in for any folder that is not given.")
@click.option("--corel", type=sources.FOLDER, help="Photographs.")
@click.option("--brodatz", type=sources.FOLDER, help="Plates of one texture each.")
@click.option("--aerial", type=sources.FOLDER, help="Aerial images.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=Path(__file__).parent / "out")
def main(corel: Path | None, brodatz: Path | None, aerial: Path | None, out: Path) -> None:
    try:
        photographs, plates, land = sources.photographs(corel), sources.plates(brodatz), sources.aerial(aerial)
        refresh(out / "pdc-1.png", pdc.site_against_class, photographs)
        refresh(out / "pdc-2.png", pdc.colour_against_texture, photographs)
        refresh(out / "pdc-3.png", pdc.beside_normalized_cuts, photographs)
        refresh(out / "hier-1.png", hier.sixteen_textures, plates)
        refresh(out / "hier-2.png", hier.unconnected_patches, plates)
        refresh(out / "hier-3.png", hier.aerial_hierarchy, land)
        refresh(out / "hier-4.png", hier.validation_plots, plates, land)
    except SegtoolError as error:
        raise click.ClickException(str(error)) from None


def refresh(path: Path, draw: Callable[..., bytes], *inputs: sources.Source) -> None:
    """Draw a figure, unless it was last drawn from the same images and code."""
    stamp, wanted = path.with_name(f".{path.stem}.sha256"), fingerprint(draw, inputs)
    if path.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        click.echo(f"{path} is up to date")
        return
    write_bytes(path, draw(*inputs))
    write_bytes(stamp, wanted)
    click.echo(f"drew {path}")


def fingerprint(draw: Callable[..., bytes], inputs: Sequence[sources.Source]) -> bytes:
    """Hash all that a figure depends on. File times would miss a change of folder."""
    scripts = [Path(inspect.getfile(part)) for part in (draw, layout, runs, sources, textures, mosaics, peers)]
    package = sorted(Path(segtool.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(ascii(inputs).encode())
    for path in (*scripts, *package, *presets().values(), *(path for source in inputs for path in source.paths)):
        digest.update(path.read_bytes())
    return digest.hexdigest().encode()


if __name__ == "__main__":
    main()
