"""report.html: one static page that holds a run's findings as JSON, and builds only what is on the screen."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader

from segtool.data.record import Failure, LevelRecord, Record
from segtool.report.overlay import TINT
from segtool.report.palette import hex_colours
from segtool.report.text import readable
from segtool.version import VERSION


@dataclass(frozen=True)
class Entry:
    """An image's record, and where its pictures lie as seen from the page."""

    record: Record
    overlay: str
    preview: str
    leaves: str


def report_html(title: str, entries: Sequence[Entry], failures: Sequence[Failure]) -> bytes:
    """Return the page. It needs nothing but the run folder's own files."""
    settings = {repr(entry.record.settings): entry.record.settings for entry in entries}  # most images share theirs
    places = {key: place for place, key in enumerate(settings)}
    run = {
        "images": [_image(entry) | {"settings": places[repr(entry.record.settings)]} for entry in entries],
        "failures": [
            {"name": readable(failure.name), "source": readable(failure.source), "reason": readable(failure.reason)}
            for failure in failures
        ],
        "settings": list(settings.values()),
        "colours": hex_colours(max((len(entry.record.tree) for entry in entries), default=0)),
        "tint": TINT,
    }
    environment = Environment(loader=PackageLoader("segtool.report", "page"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html").render(title=readable(title), version=VERSION, run=run).encode()


def _image(entry: Entry) -> dict[str, Any]:
    record = entry.record
    return {
        "name": readable(record.name),
        "source": readable(record.source.path),
        "command": record.command,
        "shape": (record.rows, record.cols, record.bands),
        "scale": record.scale,
        "k": record.k,
        "runnersUp": record.runners_up,
        "confidence": record.mean_confidence,
        "notes": [readable(note) for note in record.notes],
        "classes": [(c.id, c.colour, round(c.share, 5), c.regions, c.ground_area) for c in record.classes],
        "levels": [bytes(level.classes).hex() for level in record.tree],
        "stable": [_range(level) for level in record.tree if level.lambda_low is not None],
        "overlay": _url(entry.overlay),
        "preview": _url(entry.preview),
        "leaves": _url(entry.leaves),
    }


def _range(level: LevelRecord) -> list[float | None]:
    """Four digits are more than the page shows."""
    figures = (level.lambda_low, level.lambda_high, level.stability)
    return [level.k, *(figure and float(f"{figure:.4g}") for figure in figures)]


def _url(path: str) -> str:
    return quote(os.fsencode(path))
