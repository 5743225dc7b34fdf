"""Fit the constants of some PARTS, or of all, and print their error on images that the fit left out.

With --data the package's calibration files are rewritten. Without it the images are drawn, and only --out is written.
"""

import json
from importlib import import_module
from pathlib import Path

import click

from benchmarks.rows import mapper

# Modules of this package, each with a file TARGET and a function calibrate(data, run_all) that returns its content.
PARTS = ("textures", "phases", "objects", "choice")  # the choice among the modes depends on the others


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Holds bench/, scenes/ and brodatz/.")
@click.option("--out", type=click.Path(exists=True, path_type=Path), help="Write PART.json in this folder instead.")
@click.option("-j", "jobs", default=2, show_default=True, help="Processes.")
def main(parts: tuple[str, ...], data: Path | None, out: Path | None, jobs: int) -> None:
    with mapper(jobs) as run_all:
        for name in parts or PARTS:
            part = import_module(f"calibration.{name}")
            constants = part.calibrate(data, run_all)
            if out or data:
                target = out / f"{name}.json" if out else part.TARGET
                target.write_text(json.dumps(constants, indent=2) + "\n", encoding="utf-8", newline="\n")
                print(f"\nWrote {target}")


if __name__ == "__main__":
    main()
