"""report.html: one static page that holds a run's findings as JSON, and builds only what is on the screen."""

import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from segtool.data.record import ClassRecord, Failure, LevelRecord, Record
from segtool.frozen import frozen
from segtool.report import overview
from segtool.report.text import readable, without_folders
from segtool.version import VERSION


@frozen
class Entry:
    """An image's record, and where its pictures and results lie as seen from the page."""

    record: Record
    overlay: str
    preview: str
    leaves: str
    thumbnail: str | None = None  # only a large overlay has one
    files: tuple[str, ...] = ()


def report_html(title: str, entries: Sequence[Entry], failures: Sequence[Failure]) -> bytes:
    """Return the page. It needs nothing but the run folder's own files, and names no folder outside it."""
    from jinja2 import Environment, PackageLoader

    from segtool.report.overlay import MOST_BORDER, TINT
    from segtool.report.palette import hex_colours

    records = [entry.record for entry in entries]
    settings = {repr(record.settings): record.settings for record in records}  # most images share theirs
    places = {key: place for place, key in enumerate(settings)}
    run = {
        "images": [_image(entry) | {"settings": places[repr(entry.record.settings)]} for entry in entries],
        "failures": [
            {"name": readable(one.name), "source": _file_name(one.source), "reason": without_folders(one.reason)}
            for one in failures
        ],
        "shares": [vars(share) | _identity(share) for share in overview.class_shares(records)] or None,
        "checks": _checks(records),
        "settings": list(settings.values()),
        "colours": hex_colours(max((len(record.tree) for record in records), default=0))[1:],
        "tint": TINT,
        "mostBorder": MOST_BORDER,
    }
    environment = Environment(loader=PackageLoader("segtool.report", "page"), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html").render(title=readable(title), version=VERSION, run=run).encode()


def _image(entry: Entry) -> dict[str, Any]:
    record = entry.record
    return {
        "name": readable(record.name),
        "source": _file_name(record.source.path),
        "command": record.command,
        "mode": record.mode,
        "shape": (record.rows, record.cols, record.bands),
        "planes": record.planes,
        "unit": overview.size_unit(record),
        "scale": record.scale,
        "k": record.k,
        "runnersUp": record.runners_up,
        "confidence": record.mean_confidence,
        "notes": [without_folders(note) for note in (*overview.missing_outputs(record), *record.notes)],
        "classes": [_class(one) for one in record.classes],
        "levels": [bytes(level.classes).hex() for level in record.tree],
        "stable": [_range(level) for level in record.tree if level.lambda_low is not None],
        "overlay": _url(entry.overlay),
        "thumbnail": entry.thumbnail and _url(entry.thumbnail),
        "preview": _url(entry.preview),
        "leaves": _url(entry.leaves),
        "files": [_url(file) for file in entry.files],
    }


def _identity(entry: ClassRecord | overview.ClassShare) -> dict[str, Any]:
    return {"id": entry.id, "name": readable(entry.name), "colour": entry.colour}


def _class(entry: ClassRecord) -> dict[str, Any]:
    figures = {"pixels": entry.pixels, "share": round(entry.share, 5), "regions": entry.regions}
    return _identity(entry) | figures | {"size": overview.class_size(entry)}


def _checks(records: Sequence[Record]) -> dict[str, Any] | None:
    if not (overview.share_classes(records) and records[0].confusions):
        return None
    classes, confusions = records[0].classes, records[0].confusions
    scored = zip(classes, overview.accuracies(confusions), strict=False)
    ids, names = [entry.id for entry in classes], [readable(entry.name) for entry in classes]
    return {
        "classes": [_identity(entry) | {"accuracy": accuracy} for entry, accuracy in scored],
        "confused": overview.confused(ids, names, confusions),
        "leastSure": overview.least_sure({readable(record.name): record.mean_confidence for record in records}),
    }


def _file_name(path: str) -> str:
    """The record may come from another system, with the other separator."""
    return readable(re.split(r"[\\/]" if not path.startswith("/") else "/", path)[-1])


def _range(level: LevelRecord) -> list[float | None]:
    """Four digits are more than the page shows."""
    figures = (level.lambda_low, level.lambda_high, level.stability)
    return [level.k, *(figure and float(f"{figure:.4g}") for figure in figures)]


def _url(path: str) -> str:
    return quote(os.fsencode(path))
