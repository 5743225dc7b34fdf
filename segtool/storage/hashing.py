"""Knowing a file by its content."""

import hashlib
import stat
from pathlib import Path

from segtool.data.record import Fingerprint
from segtool.errors import InputError
from segtool.storage.inputs import source_path


def fingerprint(path: Path) -> Fingerprint:
    """Return where a file lies, and the hash of all its bytes."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise InputError(f"{path} is not an ordinary file")
        return Fingerprint(source_path(path), digest(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def digest(path: Path) -> str:
    """Return the SHA-256 of an ordinary file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
