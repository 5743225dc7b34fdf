"""What the classes are called, in label files and for people."""

from collections.abc import Mapping
from dataclasses import replace

from segtool.frozen import frozen


@frozen
class Legend:
    """An entry for each of the classes 1..k of a mode."""

    ids: tuple[int, ...]  # rising; they are 1..k, unless strokes gave others
    names: tuple[str, ...]  # empty where a class has none
    colours: tuple[str, ...]  # #rrggbb; empty where a class has the palette's colour for its id

    @classmethod
    def plain(cls, k: int) -> "Legend":
        """Return the legend of classes that are only numbered."""
        return cls(tuple(range(1, k + 1)), ("",) * k, ("",) * k)

    def named(self, names: Mapping[int, str]) -> "Legend":
        """Return this legend with some new names, given by id."""
        return replace(
            self, names=tuple(names.get(label, old) for label, old in zip(self.ids, self.names, strict=True))
        )
