"""Records and failures, as strict JSON."""

import json
from pathlib import Path
from typing import Any, TypeVar

from segtool.data.record import FORMAT_VERSION, Failure, Record
from segtool.errors import InputError, SettingsError
from segtool.settings.checking import build
from segtool.settings.resolve import to_mapping
from segtool.storage.atomic import write_bytes
from segtool.storage.migration import upgrade_record
from segtool.storage.run_folder import Product, RunFolder

Entry = TypeVar("Entry", Record, Failure)


class NewerRecordError(InputError):
    """A record is whole, but in a format that this version does not know."""


def write_record(path: Path, entry: Record | Failure) -> None:
    """Write ASCII, in which even a file name that is not UTF-8 survives."""
    lines = ",\n".join(f'  "{key}": {_json(value)}' for key, value in to_mapping(entry).items())
    write_bytes(path, f"{{\n{lines}\n}}\n".encode())


def read_record(path: Path) -> Record:
    """Read the record of a finished image."""
    return _read(Record, path)


def read_failure(path: Path) -> Failure:
    """Read why an image failed."""
    return _read(Failure, path)


def record_paths(folder: RunFolder, product: Product = "labels") -> list[Path]:
    """List a run's records, in order of name."""
    return _json_files(folder.records(product))


def failure_paths(folder: RunFolder) -> list[Path]:
    """List a run's failures, in order of name."""
    return _json_files(folder.failures)


def _json(value: Any) -> str:
    """Put each class or level on one line, where `indent` would give a line to every number."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + ",\n".join(f"    {_json(item)}" for item in value) + "\n  ]"
    return json.dumps(value, allow_nan=False)


def _json_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.json") if not path.name.startswith(".partial-") and path.is_file())


def _read(kind: type[Entry], path: Path) -> Entry:
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise NewerRecordError(f"{path} was written by a newer segtool; upgrade to read it")
        return build(kind, upgrade_record(content) if kind is Record and content["format_version"] == 1 else content)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError, KeyError, RecursionError, SettingsError) as error:
        raise InputError(f"{path} is damaged or is no segtool record; segment that image again") from error
