"""One legend for the classes of several files."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from segtool.data.legend import Legend
from segtool.errors import InputError
from segtool.storage.strokes.painting import PaintedClass, PaintedPlane, Painting

MOST_CLASSES = 255
SAME_BRUSH = 48  # in RGB: compression and soft brushes move a colour by less than this from file to file


def named_class(text: str, where: str) -> PaintedClass:
    """Return the class that a user's text stands for: a number is an id, and anything else a name."""
    text = unicodedata.normalize("NFC", text.strip())
    if not re.fullmatch(r"[-+]?[0-9]+(\.[0-9]*)?", text):
        return PaintedClass(name=text)
    if float(text) not in range(1, MOST_CLASSES + 1):
        raise InputError(f"{where} has the class {text}; a class is a name, or a whole number from 1 to {MOST_CLASSES}")
    return PaintedClass(id=int(float(text)))


def joint_legend(paintings: Sequence[Painting], names: Mapping[int, str]) -> Legend:
    """Keep the ids that files or `names` give. The other classes take the free ids, in order of name or colour."""
    painted = [entry for painting in paintings for entry in painting.classes.values()]
    by_id = {entry.id: entry for entry in sorted(painted, key=lambda entry: bool(entry.name)) if entry.id}
    ids_by_name = {entry.name: label for label, entry in by_id.items()} | {name: label for label, name in names.items()}
    named = {entry.name: entry for entry in painted if entry.name and not entry.id}
    for name in sorted(named.keys() & ids_by_name.keys()):
        by_id.setdefault(ids_by_name[name], named[name])
    rest = [named[name] for name in sorted(named.keys() - ids_by_name.keys())]
    rest += [PaintedClass(colour=colour) for colour in _brush_colours(paintings)]
    free = [label for label in range(1, MOST_CLASSES + 1) if label not in by_id]
    if len(rest) > len(free):
        raise InputError(f"the strokes have {len(by_id) + len(rest)} classes, over the limit of {MOST_CLASSES}")
    ids, entries = zip(*sorted([*by_id.items(), *zip(free, rest, strict=False)]), strict=True)
    if len(ids) < 2:
        where = paintings[0].name if len(paintings) == 1 else "the strokes"
        raise InputError(f"only one class is painted in {where}; paint a second, such as the background")
    return Legend(ids, tuple(entry.name for entry in entries), tuple(entry.colour for entry in entries))


def in_legend(painting: Painting, legend: Legend, names: Mapping[int, str]) -> dict[int, PaintedPlane]:
    """Return each plane's strokes with the classes 1..k of the legend that `joint_legend` made."""
    table, ids_by_name = bytearray(256), {name: label for label, name in names.items()}
    for value, entry in painting.classes.items():
        if label := entry.id or ids_by_name.get(entry.name):
            index = legend.ids.index(label)
        elif entry.name:
            index = legend.names.index(entry.name)
        else:
            index = legend.colours.index(_nearest(entry.colour, [colour for colour in legend.colours if colour]))
        table[value] = index + 1
    return {place: replace(plane, classes=bytes(table)) for place, plane in painting.planes.items()}


def _brush_colours(paintings: Sequence[Painting]) -> list[str]:
    """Return each colour once. Two that one file holds are always two classes."""
    known: list[str] = []
    for painting in paintings:
        own = [entry.colour for entry in painting.classes.values() if not (entry.id or entry.name)]
        matched = {_nearest(old, own) for old in known if own and _distance(old, _nearest(old, own)) < SAME_BRUSH}
        known += [colour for colour in own if colour not in matched]
    return sorted(known, reverse=True)  # red, green, blue


def _nearest(colour: str, others: Sequence[str]) -> str:
    return min(others, key=lambda other: _distance(colour, other))


def _distance(one: str, other: str) -> float:
    return math.dist(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]))
