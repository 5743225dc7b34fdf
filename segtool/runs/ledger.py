"""The run folder's one rule: without --overwrite, only a file that segtool wrote, and that is unchanged, may go.

Each name has a ledger of its files and their hashes. A hash is entered before its file is put in place, and the hash of
the file that it replaces stays beside it. So wherever a run is killed, the next one knows every file that it finds.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from segtool.errors import OutputError
from segtool.runs.unlisted import unlisted_files
from segtool.storage.hashing import digest
from segtool.storage.run_folder import RunFolder, is_output, is_record

RECORD_START = b'{\n  "name": '


class ProtectedError(OutputError):
    """Something stands in the way that only --overwrite may replace."""


class Ledger:
    """The files that segtool wrote under one name, by their paths below the run folder. Hold that name's lock."""

    def __init__(self, folder: RunFolder, name: str) -> None:
        self._root = folder.root
        self._path = folder.private / "written" / f"{short_key(name)}.json"
        self._hashes = _read(self._path)
        for file, unchanged in unlisted_files(folder, name, self._hashes.keys()):
            self._hashes.setdefault(file, [self._hash_now(file)] if unchanged else [])

    @property
    def files(self) -> list[str]:
        """Those that are still there, changed or not."""
        return [file for file in self._hashes if os.path.lexists(self._root / file)]

    def check(self, files: Iterable[str], way_out: str) -> None:
        """Refuse to go on if one of these files is there, and is not as segtool left it."""
        for file in files:
            path = self._root / file
            if not os.path.lexists(path):
                continue
            if file not in self._hashes:
                raise ProtectedError(f"{path} is not segtool's, and would be replaced; {way_out}")
            if self._hash_now(file) not in self._hashes[file] and not (is_record(file) and _is_cut_off(path)):
                raise ProtectedError(f"{path} has changed since segtool wrote it, and would be lost; {way_out}")

    def enter(self, new: Mapping[str, str], scratch: Path) -> None:
        """Note the hashes of files that are about to be put in place. A kill leaves litter only in `scratch`."""
        self._hashes = {file: self._hashes[file] for file in self.files}
        for file, sha256 in new.items():
            known = self._hashes.get(file, [])
            if len(known) > 1:  # only that of the file which is there now is still needed
                known = list({self._hash_now(file)} & set(known))
            self._hashes[file] = [*known, sha256]
        for folder in (scratch, self._path.parent):
            folder.mkdir(exist_ok=True)
        (draft := scratch / self._path.name).write_text(json.dumps(self._hashes), "ascii")
        draft.replace(self._path)

    def drop_if_empty(self) -> None:
        """Leave nothing of a name that has no files."""
        if not self.files:
            self._path.unlink(missing_ok=True)

    def _hash_now(self, file: str) -> str:
        """Return a text that is no hash for a link or a folder, since segtool writes neither."""
        path = self._root / file
        return digest(path) if path.is_file() and not path.is_symlink() else "no file"


def short_key(name: str) -> str:
    """Return a file name that stands for any name."""
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:24]


def _read(path: Path) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {file: list(hashes) for file, hashes in json.loads(path.read_bytes()).items() if is_output(file)}
    return {}


def _is_cut_off(record: Path) -> bool:
    """Whether a record lacks its last key, as after a power cut. It then holds nobody's work."""
    if not record.is_file():
        return False
    content = record.read_bytes().rstrip(b"\0")
    return RECORD_START.startswith(content[: len(RECORD_START)]) and b'"format_version"' not in content
