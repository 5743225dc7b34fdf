"""Putting one image's files into a run folder together, while other processes do the same.

A process locks the name, writes everything into a hidden folder, and renames the files into place with the record
last. So a failure leaves the earlier result whole, and a kill leaves at worst an image without a record.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from segtool.errors import OutputError, SettingsError
from segtool.frozen import frozen
from segtool.runs.ledger import Ledger, short_key
from segtool.storage.atomic import writing
from segtool.storage.hashing import digest
from segtool.storage.run_folder import OUTPUT_FOLDERS, RunFolder

WAY_OUT = "move it away, or use another -o, or --overwrite"


def check_destination(folder: RunFolder, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse a run folder that is none, or in which a result could land on an input or on somebody's own file."""
    if not os.path.isdir(existing := next(p for p in (folder.root, *folder.root.parents) if os.path.lexists(p))):
        raise SettingsError(f"{existing} is not a folder; use another -o")
    used = [folder.root / part for part in sorted(OUTPUT_FOLDERS) if os.path.lexists(folder.root / part)]
    ours = tuple(os.path.realpath(path) + os.sep for path in used)
    for path in inputs if ours else ():
        if (os.path.realpath(path) + os.sep).startswith(ours):
            raise SettingsError(f"{path} lies among the results of {folder.root} and could be replaced; use another -o")
    if used and not folder.is_run() and not overwrite:
        raise SettingsError(
            f"{used[0]} is not segtool's, and its files could be replaced; use another -o, or --overwrite"
        )


@frozen
class Stage:
    """The sole right to change one name's files in a run. Files are named by their paths below the run folder."""

    run: RunFolder
    folder: RunFolder  # hidden and at first empty; new files are written here
    ledger: Ledger
    overwrite: bool

    def new_files(self) -> list[str]:
        """List what has been written."""
        paths = (Path(top, name) for top, _, names in os.walk(self.folder.root) for name in names)
        return sorted(map(self.folder.relative, paths))

    def check(self, files: Iterable[str], way_out: str = WAY_OUT) -> None:
        """Refuse to go on if one of these files must not be replaced or removed."""
        if not self.overwrite:
            self.ledger.check(files, way_out)

    def publish(self, new: Sequence[str], stale: Sequence[str] = (), way_out: str = WAY_OUT) -> None:
        """Remove `stale` files and move `new` ones into place, each in the order given; or refuse, and change none."""
        root = self.run.root
        with writing(root):
            self.check(dict.fromkeys([*new, *stale]), way_out)
            for path in (root / file for file in new):
                if path.is_dir() and not path.is_symlink():
                    raise OutputError(f"{path} is a folder; move it away, or use another -o")
                path.parent.mkdir(parents=True, exist_ok=True)
            self.ledger.enter({file: digest(self.folder.root / file) for file in new}, self.folder.root)
            for file in stale:
                (root / file).unlink(missing_ok=True)
            for file in new:
                (self.folder.root / file).replace(root / file)
            for levels in {(root / file).parent for file in stale if file.startswith("levels/")}:
                with suppress(OSError):  # it still holds something
                    levels.rmdir()
            self.ledger.drop_if_empty()


@contextmanager
def staging(folder: RunFolder, name: str, overwrite: bool = False) -> Iterator[Stage]:
    """Wait until no other process works on this name, and yield its stage."""
    place = folder.private / short_key(name.casefold())  # some file systems ignore case
    try:
        with writing(folder.root):
            folder.private.mkdir(parents=True, exist_ok=True)
        with _claimed(place, wait=True):
            yield Stage(folder, RunFolder(place), Ledger(folder, name), overwrite)
    except OutputError as error:  # people know the file by where it was going
        raise type(error)(str(error).replace(str(place), str(folder.root))) from error


def sweep(folder: RunFolder) -> None:
    """Remove the unfinished work of processes that were stopped."""
    for lock in folder.private.glob("*.lock"):
        with suppress(OutputError), _claimed(lock.with_suffix(""), wait=False):
            pass


@contextmanager
def _claimed(place: Path, *, wait: bool) -> Iterator[None]:
    """Hold the lock of a hidden folder, which is removed before and after. The system frees a dead holder's lock."""
    from filelock import FileLock

    lock = place.with_suffix(".lock")
    with writing(place), FileLock(lock, blocking=wait):
        try:
            shutil.rmtree(place, ignore_errors=True)
            yield
        finally:
            shutil.rmtree(place, ignore_errors=True)
            with suppress(PermissionError):  # on Windows, where filelock removes it on release
                lock.unlink()  # a process that waits for it notices, and takes a new one
