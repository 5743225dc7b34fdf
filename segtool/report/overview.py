"""What the terminal, the tables and the page all say of records: sizes, mean shares, and where to paint next."""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from segtool.data.record import ClassRecord, Record
from segtool.frozen import frozen

Confusions: TypeAlias = Sequence[Sequence[float]]
"""[i][j] is the share of class i's strokes that was taken for class j when they were left out."""

LEAST_CONFUSION = 0.1  # of a class's strokes; less is the usual doubt along borders
MOST_LISTED = 3  # confusions, and images


@frozen
class ClassShare:
    """One class over all images. Each image counts the same, whatever its size."""

    id: int
    name: str
    colour: str
    images: int
    mean: float
    spread: float  # the sample standard deviation
    least: float
    most: float


def share_classes(records: Sequence[Record]) -> bool:
    """Whether an id means the same in all records, since one model or one set of strokes made them."""
    origins = {(origin := record.model or record.strokes) and origin.sha256 for record in records}
    legends = {tuple(entry.id for entry in record.classes) for record in records}
    return len(origins) == len(legends) == 1 and None not in origins


def class_shares(records: Sequence[Record]) -> list[ClassShare]:
    """Describe each class of several images that share their classes; or none."""
    if len(records) < 2 or not share_classes(records):
        return []
    return [_share_of(entries) for entries in zip(*(record.classes for record in records), strict=True)]


def _share_of(entries: Sequence[ClassRecord]) -> ClassShare:
    shares, first = [entry.share for entry in entries], entries[0]
    mean = math.fsum(shares) / len(shares)
    spread = math.sqrt(math.fsum((share - mean) ** 2 for share in shares) / (len(shares) - 1))
    return ClassShare(first.id, first.name, first.colour, len(shares), mean, spread, min(shares), max(shares))


def accuracies(confusions: Confusions) -> list[float | None]:
    """Return each class's accuracy on strokes that were left out; None where none could be."""
    return [row[index] if sum(row) > 0 else None for index, row in enumerate(confusions)]


def confused(ids: Sequence[int], names: Sequence[str], confusions: Confusions) -> list[str]:
    """Put the worst confusions into words."""
    called = list(map(class_name, ids, names))
    mistakes = [
        (share, f"{share:.0%} of {called[painted]} is taken for {called[found]}")
        for painted, row in enumerate(confusions)
        for found, share in enumerate(row)
        if found != painted and share >= LEAST_CONFUSION
    ]
    return [text for _, text in heapq.nlargest(MOST_LISTED, mistakes)]


def stroke_advice(ids: Sequence[int], names: Sequence[str], confusions: Confusions) -> list[str]:
    """Return the lines that tell how well the classes were learnt."""
    scored = zip(map(class_name, ids, names), accuracies(confusions), strict=True)
    listed = ", ".join(f"{name} {accuracy:.0%}" for name, accuracy in scored if accuracy is not None)
    lines = [f"right on strokes that were left out: {listed}"] if listed else []
    if mistakes := confused(ids, names, confusions):
        lines.append(f"confused: {'; '.join(mistakes)}; paint more of these")
    return lines


def least_sure(confidences: Mapping[str, float | None]) -> list[str]:
    """Name the images of lowest confidence, but never more than half of them."""
    ranked = sorted((confidence, name) for name, confidence in confidences.items() if confidence is not None)
    return [name for _, name in ranked[: min(MOST_LISTED, len(ranked) // 2)]]


def class_name(label: int, name: str) -> str:
    """Return what a class is called in a sentence."""
    return name or f"class {label}"


def size_unit(record: Record) -> str:
    """Return the unit of `class_size`. A record of format 1 names none."""
    return record.unit or ("px" if all(entry.ground_area is None for entry in record.classes) else "m2")


def class_size(entry: ClassRecord) -> float:
    """Return a class's area, or its volume in a stack."""
    return next(size for size in (entry.size, entry.ground_area, entry.pixels) if size is not None)


def missing_outputs(record: Record) -> list[str]:
    """Say which of an image's extra outputs could not be written."""
    return [f"the labels were written, but not {extra}: {reason}" for extra, reason in record.failed_outputs.items()]
