"""Finding the images that a command was given, and their names in a run folder."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from segtool.frozen import frozen
from segtool.storage.formats.side_files import existing
from segtool.storage.run_folder import OUTPUT_FOLDERS, RunFolder
from segtool.storage.suffixes import HEADERLESS_SUFFIXES, IMAGE_SUFFIXES, SHAPE_SUFFIXES, UNREADABLE_SUFFIXES


@dataclass(frozen=True, slots=True)
class Input:
    """One image of a batch."""

    name: str
    path: Path
    mask: Path | None = None
    problem: str | None = None  # why it must fail, where that is known before it is read


@frozen
class Found:
    """The images to work on, and how many other things a search passed over, by kind."""

    inputs: list[Input]
    skipped: Counter[str]


def find_inputs(arguments: Iterable[str], mask: Path | None, *, names_matter: bool = True) -> Found:
    """Expand files, folders and patterns. An image that is named twice is taken once.

    Where results are kept by name, the second of two images with one name must fail.
    """
    search = _Search(set() if mask is None else {os.path.realpath(mask)})
    owners: dict[str, str] = {}  # by name
    unique: dict[tuple[str, str], Input] = {}
    for image in (image for argument in arguments for image in search.argument(argument)):
        place = source_path(image.path)
        if image.problem is None and names_matter and owners.setdefault(image.name, place) != place:
            image = replace(image, problem=name_taken(image, owners[image.name]))
        unique.setdefault((image.name, place), image)
    inputs = list(unique.values())
    return Found(inputs if mask is None else _with_masks(inputs, mask), search.skipped)


def source_path(path: Path) -> str:
    """Return the absolute path by which a record knows a file, however its folder was reached."""
    return str(Path(os.path.realpath(path.parent), path.name))


def name_taken(image: Input, other: str) -> str:
    """Say that two images would have one name, and how to keep both."""
    return f"{image.path}: its name, {image.name}, is taken by {other}; use another -o, or their parent folder as input"


@dataclass
class _Search:
    """The state of one search."""

    masks: set[str]  # real paths that are no images to segment
    suffixes: frozenset[str] = IMAGE_SUFFIXES | UNREADABLE_SUFFIXES
    skipped: Counter[str] = field(default_factory=Counter)
    stems: dict[Path, Counter[str]] = field(default_factory=dict)  # of the images in each folder

    def argument(self, argument: str) -> Iterator[Input]:
        path = Path(argument)
        if not argument:
            yield Input("", path, problem="an empty argument names no image")
        elif os.path.isdir(path):
            yield from self._folder(path, "", ())
        elif os.path.lexists(path) or glob.escape(argument) == argument:
            yield Input(self._name(path), path)
        elif matches := sorted(glob.glob(os.path.expanduser(argument), recursive=True)):
            yield from self._matches(path, [Path(match) for match in matches])
        else:
            yield Input(path.stem, path, problem=f"{argument}: no such file, and no file matches it as a pattern")

    def _matches(self, pattern: Path, matches: list[Path]) -> Iterator[Input]:
        """Take a pattern's matches as the shell would have passed them, less what a folder search skips."""
        fixed = next((at for at, part in enumerate(pattern.parts) if glob.escape(part) != part), 0)
        folders: set[Path] = set()
        for path in matches:
            if not folders.isdisjoint(path.parents):
                continue
            below = path.parents[: len(path.parts) - fixed - 1] if path.parts else ()
            if run := next((folder for folder in (path, *below) if RunFolder(folder).is_run()), None):
                folders.add(run)
                self.skipped["run folder"] += 1
            elif path.is_dir():
                folders.add(path)
                yield from self._folder(path, "", ())
            elif self._is_image(path):
                yield Input(self._name(path), path)

    def _folder(self, folder: Path, prefix: str, above: tuple[str, ...]) -> Iterator[Input]:
        real = os.path.realpath(folder)
        if real in above:  # a link back to a folder that is being searched
            return
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield Input(prefix.rstrip("/") or folder.name, folder, problem=f"cannot list {folder}: {error.strerror}")
            return
        is_run = not above and RunFolder(folder).is_run()  # as after `segtool segment-pdc . -o .`
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith("."):
                self.skipped["hidden file"] += 1
            elif f"{real}/{entry.name}" in self.masks:
                self.skipped["mask"] += 1
            elif not os.path.isdir(path):
                if self._is_image(path):
                    yield Input(prefix + self._name(path), path)
            elif (is_run and entry.name in OUTPUT_FOLDERS) or RunFolder(path).is_run():
                self.skipped["run folder"] += 1
            else:
                yield from self._folder(path, f"{prefix}{entry.name}/", (*above, real))

    def _is_image(self, path: Path) -> bool:
        suffix = path.suffix.lower()
        known = suffix in self.suffixes
        if suffix in HEADERLESS_SUFFIXES:
            known = any(existing(str(start), [".hdr"]) for start in (path, path.with_suffix("")))
        if not known:
            self.skipped["non-image file"] += 1
        return known

    def _name(self, path: Path) -> str:
        """Return a file's stem, or its whole name if another image beside it has that stem."""
        if path.parent not in self.stems:
            siblings = map(os.path.splitext, glob.iglob("*", root_dir=path.parent))
            self.stems[path.parent] = Counter(stem for stem, suffix in siblings if suffix.lower() in IMAGE_SUFFIXES)
        others = self.stems[path.parent][path.stem] - (path.suffix.lower() in IMAGE_SUFFIXES)
        return path.name if others > 0 else path.stem


def _with_masks(inputs: list[Input], mask: Path) -> list[Input]:
    """Give every image the one mask, or the mask of its name in a folder."""
    if not mask.is_dir():
        return [replace(image, mask=mask) for image in inputs]
    masks: dict[str, list[Path]] = {}
    for one in _Search(set(), IMAGE_SUFFIXES | SHAPE_SUFFIXES).argument(str(mask)):
        for key in (_below(one, one.path.name), _below(one, one.path.stem)):
            masks.setdefault(key, []).append(one.path)

    def paired(image: Input) -> Input:
        found = masks.get(_below(image, image.path.name)) or masks.get(_below(image, image.path.stem), [])
        found = [path for path in found if path.suffix.lower() not in SHAPE_SUFFIXES] or found  # pixels come first
        if len(found) == 1:
            return replace(image, mask=found[0])
        problem = f"has several masks: {', '.join(map(str, found))}" if found else f"has no mask of its name in {mask}"
        return replace(image, problem=image.problem or f"{image.path} {problem}")

    return [paired(image) for image in inputs]


def _below(image: Input, last: str) -> str:
    """Return an image's name with another last part."""
    return image.name[: image.name.rfind("/") + 1] + last
