"""What a batch does with each image, and what comes of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from segtool.data.progress import Mapper, Progress
from segtool.data.record import Fingerprint, Record
from segtool.frozen import frozen
from segtool.settings.root import Settings
from segtool.storage.run_folder import Product, RunFolder

if TYPE_CHECKING:
    from segtool.data.raster import Raster


@frozen
class Job:
    """One open image, and the means to work on it."""

    name: str
    planes: Sequence[Raster]  # one, unless the image is a stack
    settings: Settings
    folder: RunFolder  # hidden and empty; the batch moves its files into the run
    record: Record  # with the source, the settings and the image's size
    mapper: Mapper
    progress: Progress


@frozen
class Task:
    """A command's work. It is sent to other processes, so `work` must be picklable."""

    command: str
    product: Product
    settings: Settings
    work: Callable[[Job], Record]  # writes an image's files, and returns its record with the findings added
    model: Fingerprint | None = None
    strokes: Fingerprint | None = None


@frozen
class Outcome:
    """How one image fared."""

    status: Literal["done", "skipped", "failed"]
    record: Record | None = None
    reason: str | None = None  # where there is no record
