"""Label maps."""

from collections.abc import Callable

from segtool.data.arrays import UInt8
from segtool.frozen import frozen


@frozen
class RequestedMaps:
    """Which maps labelling makes besides the classes."""

    leaves: bool = False
    confidence: bool = False


@frozen
class LabelMaps:
    """The labels of an image or of a part of it. Each map is (rows, cols), with 0 where there is no data."""

    labels: UInt8  # 1..k
    leaves: UInt8 | None = None  # Hier's finest level; `Hierarchy.levels` maps it to any other
    confidence: UInt8 | None = None  # 255 is certain

    def each(self, change: Callable[[UInt8], UInt8]) -> "LabelMaps":
        """Return these maps, with the same change made to each that is present."""
        return LabelMaps(**{name: change(plane) for name, plane in self.present.items()})

    @property
    def present(self) -> dict[str, UInt8]:
        """The maps that are not None, by name."""
        return {name: plane for name, plane in vars(self).items() if plane is not None}

    @property
    def finest(self) -> UInt8:
        """The leaves, or the classes where there are none."""
        return self.labels if self.leaves is None else self.leaves
