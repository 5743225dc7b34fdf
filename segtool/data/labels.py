"""Label maps."""

from dataclasses import dataclass

from segtool.data.arrays import UInt8


@dataclass(frozen=True)
class Wanted:
    """Which maps labelling makes besides the classes."""

    leaves: bool = False
    confidence: bool = False


@dataclass(frozen=True)
class LabelMaps:
    """The labels of an image or of a part of it. Each map is (rows, cols), with 0 where there is no data."""

    labels: UInt8  # 1..k
    leaves: UInt8 | None = None  # Hier's finest level; `Hierarchy.levels` maps it to any other
    confidence: UInt8 | None = None  # 255 is certain
