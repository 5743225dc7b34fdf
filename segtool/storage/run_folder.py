"""Where each file of a run lies. NAME has / between folders and may hold dots."""

import os
from pathlib import Path
from typing import Literal, TypeAlias

from segtool.frozen import frozen

Product: TypeAlias = Literal["labels", "features", "validation"]
"""What a command makes of an image. Each has its own record, so that making one never removes another."""

PlotKind: TypeAlias = Literal["stability", "tree", "trace", "histograms"]

RECORD_FOLDERS: dict[Product, str] = {"labels": "records", "features": "features", "validation": "validation"}
OUTPUT_FOLDERS = frozenset(
    {"labels", "overlays", "levels", "previews", "colour", "regions", "confidence", "geojson", "plots", "failures"}
    | {"thumbnails", "objects", "figures"}
    | set(RECORD_FOLDERS.values())
)
REPORT_FILES = ("summary.csv", "classes.csv", "report.html")
PRIVATE = ".segtool"  # holds locks, unfinished work and the ledgers of what was written, and marks a run folder

# Files are locked and listed under their image's name, or under one of these, which no image can have.
REPORT, FAILURE_OF = "/report", "/failure of "


@frozen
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

    def tree_plots(self, name: str) -> tuple[Path, Path]:
        """The plots that `validate` draws."""
        return self.plot(name, "stability"), self.plot(name, "tree")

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
    def classes(self) -> Path:
        return self.root / "classes.csv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def private(self) -> Path:
        return self.root / PRIVATE

    def is_run(self) -> bool:
        """Whether segtool has written here. A copy that lost its hidden files still counts."""
        return os.path.isdir(self.private) or all(os.path.isdir(self.root / part) for part in ("records", "overlays"))

    def relative(self, path: Path) -> str:
        """Return a path below the run folder as a record names it."""
        return path.relative_to(self.root).as_posix()

    def belongs_to(self, file: str, name: str, product: Product) -> bool:
        """Whether one of a name's files goes when that product is made anew."""
        top = file.partition("/")[0]
        if product == "labels":
            return top not in ("features", "validation")
        return top == product or (product == "validation" and self.root / file in self.tree_plots(name))


def is_output(file: str) -> bool:
    """Whether segtool could have written a file that a record or a ledger names. One from elsewhere may name any."""
    parts = Path(file).parts
    return file in REPORT_FILES or (len(parts) > 1 and parts[0] in OUTPUT_FOLDERS and ".." not in parts)


def is_record(file: str) -> bool:
    """Whether a file below the run folder is the record of some product."""
    return file.partition("/")[0] in RECORD_FOLDERS.values() and file.endswith(".json")
