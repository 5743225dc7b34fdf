"""Strokes as GeoJSON: the class and the plane of each feature."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from segtool.data.raster import Raster, RasterInfo
from segtool.errors import InputError
from segtool.storage.shapes import Painter, Shape, read_shapes
from segtool.storage.source import decoding
from segtool.storage.strokes.legend import MOST_CLASSES, named_class
from segtool.storage.strokes.painting import PaintedClass, PaintedPlane, Painting, blocks


def paint_features(path: Path, planes: Sequence[Raster]) -> Painting:
    """Paint a file's shapes on an image."""
    info = planes[0].info
    shapes = read_shapes(path, info.name, info.rows, info.cols, info.georeference)
    with decoding(str(path)):
        entries = [_class_of(shape, path) for shape in shapes]
        places = [_plane_of(shape, path, info, len(planes)) for shape in shapes]
    classes: dict[int | str, PaintedClass] = {}
    for entry in entries:
        first = classes.setdefault(entry.id or entry.name, entry)
        if first.name != entry.name:  # these name single shapes, and not their class
            classes[entry.id] = replace(first, name="")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"{path} has {len(classes)} classes, over the limit of {MOST_CLASSES}")
    values = {key: value for value, key in enumerate(classes, 1)}
    painted: dict[int, PaintedPlane | None] = {}
    for plane in set(places):
        own = [index for index, place in enumerate(places) if place == plane]
        painter = Painter([shapes[i] for i in own], [values[entries[i].id or entries[i].name] for i in own])
        painted[plane] = PaintedPlane.of((block, painter.paint(block)) for block in blocks(info.rows, info.cols))
    return Painting(
        str(path), dict(enumerate(classes.values(), 1)), {place: plane for place, plane in painted.items() if plane}
    )


def _properties(shape: Shape) -> dict[str, Any]:
    return {key.strip().casefold(): value for key, value in (shape.feature.get("properties") or {}).items()}


def _class_of(shape: Shape, path: Path) -> PaintedClass:
    """Read the property `class`, or QuPath's classification."""
    properties = _properties(shape)
    classification = properties.get("classification") or {}
    given = properties.get("class", classification.get("name") or ": ".join(classification.get("names", ())))
    if not isinstance(given, str | int | float) or not str(given).strip():
        raise InputError(f"feature {shape.number} of {path} has no class; give each the property `class`")
    entry = named_class(str(given), f"feature {shape.number} of {path}")
    colour = str(properties.get("colour", "")).lower()
    if "color" in classification:
        colour = "#" + bytes(classification["color"]).hex()
    name = entry.name or str(properties.get("name") or "")
    return replace(entry, name=name, colour=colour if re.fullmatch("#[0-9a-f]{6}", colour) else "")


def _plane_of(shape: Shape, path: Path, info: RasterInfo, planes: int) -> int:
    """Read the property `plane`, which counts from 0 as segtool writes it, or QuPath's place along each axis."""
    if info.stack is None:
        return 0
    properties, axes = _properties(shape), shape.feature["geometry"].get("plane")
    if "plane" in properties:
        plane = int(properties["plane"])
    elif axes or "objecttype" in properties:  # QuPath does not name the first plane
        plane = 0
        for axis, length in zip(info.stack.axes, info.stack.shape, strict=True):
            plane = plane * length + int((axes or {}).get(axis.lower(), 0))
    else:
        raise InputError(f"{info.name} is a stack, so feature {shape.number} of {path} needs the property `plane`")
    if not 0 <= plane < planes:
        raise InputError(f"feature {shape.number} of {path} is on plane {plane}, but {info.name} has 0 to {planes - 1}")
    return plane
