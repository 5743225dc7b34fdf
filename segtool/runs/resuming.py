"""Whether an image's earlier result stands, is made again, or must not be touched."""

from dataclasses import replace
from typing import get_args

from segtool.data.record import Record
from segtool.errors import InputError, OutputError
from segtool.runs.ledger import ProtectedError
from segtool.runs.records import NewerRecordError, read_record
from segtool.settings.reference import as_text
from segtool.settings.resolve import differences, flattened
from segtool.settings.root import Settings
from segtool.settings.run import Extra, Levels
from segtool.storage.inputs import Input, name_taken
from segtool.storage.run_folder import Product, RunFolder

WAY_OUT = "use another -o, or --overwrite"


def earlier_result(folder: RunFolder, product: Product, image: Input, new: Record) -> Record | None:
    """Return the record that `new` would only repeat, if there is one. Raise where the old one must stay."""
    try:
        old = read_record(folder.record(image.name, product))
    except NewerRecordError as error:
        raise ProtectedError(f"{error}, or {WAY_OUT}") from error
    except InputError:  # none, or a damaged one
        return None
    if old.source.path != new.source.path:
        raise OutputError(f"{name_taken(image, old.source.path)}, or --overwrite")
    if other := _other_way(old, new):
        raise ProtectedError(f"{image.path} has a result in {folder.root} that was made with {other}; {WAY_OUT}")
    same = _origin(old) == _origin(new) and not differences(old.settings, new.settings)
    return old if same else None


def with_outputs(settings: Settings, old: Record) -> Settings:
    """Return settings that ask for their own outputs and for those of an earlier result."""
    had, asked = old.settings["output"], settings.output
    save = tuple(extra for extra in get_args(Extra) if extra in asked.save or extra in had["save"])
    levels = max(asked.levels, had["levels"], key=get_args(Levels).index)
    return replace(settings, output=replace(asked, save=save, levels=levels))


def is_complete(folder: RunFolder, old: Record, settings: Settings) -> bool:
    """Whether an earlier result has all outputs and class names that are asked for, and its files are still there."""
    had, wanted = old.settings["output"], with_outputs(settings, old).output
    enough = set(had["save"]) == set(wanted.save) and had["levels"] == wanted.levels
    enough = enough and list(had.get("names", ())) == list(wanted.names) and not old.failed_outputs
    return enough and all((folder.root / file).exists() for file in old.files)


def _origin(record: Record) -> tuple[object, ...]:
    return record.source, record.mask, record.side_files, record.model, record.strokes, record.versions.get("segtool")


def _other_way(old: Record, new: Record) -> str | None:
    """Name what the user chose otherwise for the old result. A default that a new version changed is no choice."""
    if old.command != new.command:
        return old.command
    for noun in ("mask", "model", "strokes"):
        before, now = getattr(old, noun), getattr(new, noun)
        if (before and before.path) != (now and now.path):
            return f"the {noun} {before.path}" if before else f"no {noun}"
    chosen = old.changed_settings.keys() | new.changed_settings.keys()
    asked = flattened(new.settings)
    others = {key: value for key, value in differences(new.settings, old.settings).items() if key in chosen}
    listed = [f"{key}={as_text(value)} and not {as_text(asked[key])}" for key, value in others.items()]
    return None if not listed else listed[0] + (f", and {len(listed) - 1} more changes" if len(listed) > 1 else "")
