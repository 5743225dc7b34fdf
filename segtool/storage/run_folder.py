"""Where each file of a run lies. NAME has / between folders and may hold dots."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias, get_args

Product: TypeAlias = Literal["labels", "features", "validation"]
"""What a command makes of an image. Each has its own record, so that making one never removes another."""

PlotKind: TypeAlias = Literal["stability", "tree", "trace", "histograms"]

RECORD_FOLDERS: dict[Product, str] = {"labels": "records", "features": "features", "validation": "validation"}
OUTPUT_FOLDERS = frozenset(
    {"labels", "overlays", "levels", "previews", "colour", "regions", "confidence", "geojson", "plots", "failures"}
    | {"thumbnails", "objects", "figures"}
    | set(RECORD_FOLDERS.values())
)
MAP_SUFFIXES = (".png", ".tif")
PRIVATE = ".segtool"  # holds locks and unfinished work, and marks a run folder


@dataclass(frozen=True)
class RunFolder:
    """The paths of a run. A `suffix` is .png, or .tif for georeferenced or very large input."""

    root: Path

    def labels(self, name: str, suffix: str) -> Path:
        return self.root / "labels" / f"{name}{suffix}"

    def overlay(self, name: str) -> Path:
        return self.root / "overlays" / f"{name}.jpg"

    def level(self, name: str, k: int, suffix: str) -> Path:
        return self.root / "levels" / name / f"k{k:02d}{suffix}"

    def preview(self, name: str) -> Path:
        """A small copy of the image, for the report."""
        return self.root / "previews" / f"{name}.jpg"

    def thumbnail(self, name: str) -> Path:
        """A small copy of a large overlay, for the report's gallery."""
        return self.root / "thumbnails" / f"{name}.jpg"

    def leaves(self, name: str) -> Path:
        """The leaves of Hier's tree at the size of the preview, from which any level can be drawn."""
        return self.root / "previews" / f"{name}.js"

    def colour(self, name: str, suffix: str) -> Path:
        return self.root / "colour" / f"{name}{suffix}"

    def regions(self, name: str, suffix: str) -> Path:
        return self.root / "regions" / f"{name}{suffix}"

    def confidence(self, name: str, suffix: str) -> Path:
        return self.root / "confidence" / f"{name}{suffix}"

    def geojson(self, name: str) -> Path:
        return self.root / "geojson" / f"{name}.geojson"

    def objects(self, name: str) -> Path:
        return self.root / "objects" / f"{name}.csv"

    def figure(self, name: str, suffix: Literal[".pdf", ".png"]) -> Path:
        return self.root / "figures" / f"{name}{suffix}"

    def plot(self, name: str, kind: PlotKind) -> Path:
        return self.root / "plots" / f"{name}-{kind}.png"

    def features(self, name: str, suffix: Literal[".npz", ".png"]) -> Path:
        return self.root / "features" / f"{name}{suffix}"

    def records(self, product: Product = "labels") -> Path:
        return self.root / RECORD_FOLDERS[product]

    def record(self, name: str, product: Product = "labels") -> Path:
        return self.records(product) / f"{name}.json"

    @property
    def failures(self) -> Path:
        return self.root / "failures"

    def failure(self, name: str) -> Path:
        return self.failures / f"{name}.json"

    @property
    def summary(self) -> Path:
        return self.root / "summary.csv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def private(self) -> Path:
        return self.root / PRIVATE

    def is_run(self) -> bool:
        """Whether segtool has written here. A copy that lost its hidden files still counts."""
        return os.path.isdir(self.private) or all(os.path.isdir(self.root / part) for part in ("records", "overlays"))

    def possible_files(self, name: str, product: Product) -> list[Path]:
        """Every file but the record that a product of this name can have, and the folder of its levels."""
        if product == "features":
            return [self.features(name, ".npz"), self.features(name, ".png")]
        if product == "validation":
            return [self.plot(name, "stability"), self.plot(name, "tree")]
        maps = (self.labels, self.colour, self.regions, self.confidence)
        levels = self.root / "levels" / name
        return [
            *(place(name, suffix) for place in maps for suffix in MAP_SUFFIXES),
            *(path for suffix in MAP_SUFFIXES for path in levels.glob(f"k[0-9]*[0-9]{suffix}") if path.is_file()),
            levels,
            *(self.plot(name, kind) for kind in get_args(PlotKind)),
            self.overlay(name),
            self.preview(name),
            self.leaves(name),
            self.geojson(name),
        ]
