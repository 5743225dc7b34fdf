"""Finding the files of --strokes and --examples, and the images to which they belong. It loads no numpy."""

import os
from collections.abc import Sequence
from pathlib import Path

from segtool.errors import SettingsError
from segtool.frozen import frozen
from segtool.storage.inputs import Input, find_inputs
from segtool.storage.suffixes import IMAGE_SUFFIXES, SHAPE_SUFFIXES


@frozen
class StrokeFiles:
    """All that a guided fit learns from."""

    painted: tuple[tuple[Input, Path], ...]  # an image, and its strokes
    examples: tuple[tuple[str, Path], ...]  # the name of a class, and a picture of it

    @property
    def paths(self) -> list[Path]:
        """Every file that is read."""
        own = [path for image, strokes in self.painted for path in (image.path, image.mask, strokes) if path]
        return own + [path for _, path in self.examples]


def find_stroke_files(
    images: Sequence[Input], strokes: Path | None, examples: Path | None
) -> tuple[list[Input], StrokeFiles]:
    """Return the images less any strokes and examples that a search took for images, and what to learn from."""
    for place in filter(None, (strokes, examples)):
        images = [image for image in images if not _lies_in(image.path, place)] or images
    return list(images), StrokeFiles(
        _paired(images, strokes) if strokes else (), find_examples(examples) if examples else ()
    )


def find_examples(folder: Path) -> tuple[tuple[str, Path], ...]:
    """Return the pictures in each sub-folder, with its name."""
    found = [
        (image.name.partition("/"), image.path) for image in find_inputs([str(folder)], None, names_matter=False).inputs
    ]
    loose = [path for (_, slash, _), path in found if not slash]
    if loose or not found:
        cause = f"{loose[0]} is in no sub-folder" if loose else f"{folder} holds no pictures"
        raise SettingsError(f"{cause}; examples need a sub-folder of pictures for each class, named after it")
    return tuple((name, path) for (name, _, _), path in found)


def _lies_in(path: Path, place: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(place))


def _paired(images: Sequence[Input], strokes: Path) -> tuple[tuple[Input, Path], ...]:
    """One file belongs to one image. Otherwise a file has its image's name, with any extension."""
    if not strokes.is_dir() and len(images) == 1:
        return ((images[0], strokes),)
    by_name: dict[str, list[Input]] = {}
    for image in images:
        folder = image.name[: image.name.rfind("/") + 1] if strokes.is_dir() else ""
        for name in {folder + image.path.name, folder + image.path.stem}:
            by_name.setdefault(name, []).append(image)
    pairs: dict[Input, Path] = {}
    for name, path in _candidates(strokes, images):
        owners = by_name.get(name) or by_name.get(name.removesuffix(path.suffix), [])
        if len(owners) != 1:
            cause = f"fits both {owners[0].path} and {owners[1].path}" if owners else "pairs with no image"
            raise SettingsError(f"{path} {cause}; give strokes the name of their image, and that image as an input")
        if (first := pairs.setdefault(owners[0], path)) != path:
            raise SettingsError(f"{first} and {path} are both strokes of {owners[0].path}; keep one")
    if not pairs:
        raise SettingsError(f"{strokes} holds no strokes: no map, picture or GeoJSON file")
    return tuple(pairs.items())


def _candidates(strokes: Path, images: Sequence[Input]) -> list[tuple[str, Path]]:
    if not strokes.is_dir():
        return [(strokes.name, strokes)]
    inputs = {os.path.realpath(image.path) for image in images}  # strokes may lie beside their images
    files = [path for path in sorted(strokes.rglob("*")) if path.suffix.lower() in IMAGE_SUFFIXES | SHAPE_SUFFIXES]
    named = [(path.relative_to(strokes).as_posix(), path) for path in files if os.path.realpath(path) not in inputs]
    return [(name, path) for name, path in named if "/." not in f"/{name}"]
