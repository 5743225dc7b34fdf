"""Putting one image's files into a run folder together, while other processes do the same.

A process locks the name, writes everything into a hidden folder, and renames the files into place with the record
last. So a failure leaves the earlier result whole, and a kill leaves at worst an image without a record.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from segtool.errors import OutputError, SettingsError
from segtool.storage.atomic import writing
from segtool.storage.run_folder import OUTPUT_FOLDERS, RunFolder


def check_destination(folder: RunFolder, inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse a run folder that is none, or in which a result could land on an input or on somebody's own file."""
    if not os.path.isdir(existing := next(p for p in (folder.root, *folder.root.parents) if os.path.lexists(p))):
        raise SettingsError(f"{existing} is not a folder; use another -o")
    used = [folder.root / part for part in sorted(OUTPUT_FOLDERS) if os.path.lexists(folder.root / part)]
    ours = tuple(os.path.realpath(path) + os.sep for path in used)
    for path in inputs if ours else ():
        if os.path.realpath(path).startswith(ours):
            raise SettingsError(f"{path} lies among the results of {folder.root} and could be replaced; use another -o")
    if used and not folder.is_run() and not overwrite:
        raise SettingsError(
            f"{used[0]} is not segtool's, and its files could be replaced; use another -o, or --overwrite"
        )


@contextmanager
def staging(folder: RunFolder, name: str) -> Iterator[RunFolder]:
    """Wait until no other process works on this name, and yield an empty folder in which to write its files."""
    place = folder.private / hashlib.sha256(os.fsencode(name.casefold())).hexdigest()[:24]
    try:
        with writing(folder.root):
            folder.private.mkdir(parents=True, exist_ok=True)
        with _claimed(place, fcntl.LOCK_EX):
            yield RunFolder(place)
    except OutputError as error:  # people know the file by where it was going
        raise OutputError(str(error).replace(str(place), str(folder.root))) from error


def staged_files(stage: RunFolder) -> tuple[str, ...]:
    """List what has been written, as a record names it."""
    return tuple(
        sorted(
            Path(top, name).relative_to(stage.root).as_posix()
            for top, _, names in os.walk(stage.root)
            for name in names
        )
    )


def publish(stage: RunFolder, folder: RunFolder, files: Iterable[str], stale: Iterable[Path]) -> None:
    """Remove `stale` files and empty folders, and move `files` into place, each in the order given."""
    moves = [(stage.root / file, folder.root / file) for file in files]
    parents = {place.parent for _, place in moves}
    with writing(folder.root):
        for parent in parents:
            parent.mkdir(parents=True, exist_ok=True)
        for path in filter(os.path.lexists, stale):
            if not path.is_dir():
                path.unlink()
            elif path not in parents and not any(path.iterdir()):
                path.rmdir()
        for staged, place in moves:
            staged.replace(place)


def sweep(folder: RunFolder) -> None:
    """Remove the unfinished work of processes that were stopped."""
    for lock in folder.private.glob("*.lock"):
        with suppress(OutputError), _claimed(lock.with_suffix(""), fcntl.LOCK_EX | fcntl.LOCK_NB):
            pass


@contextmanager
def _claimed(place: Path, mode: int) -> Iterator[None]:
    """Hold the lock of a hidden folder, which is removed before and after. The system frees a dead holder's lock."""
    lock = place.with_suffix(".lock")
    while True:
        with writing(place), lock.open("ab") as file:
            fcntl.flock(file, mode)
            if not os.fstat(file.fileno()).st_nlink:  # the holder before us has removed this lock
                continue
            try:
                shutil.rmtree(place, ignore_errors=True)
                yield
            finally:
                shutil.rmtree(place, ignore_errors=True)
                lock.unlink()
            return
