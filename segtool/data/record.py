"""What is kept about each image of a run. It needs no numpy, so that a finished image is skipped quickly."""

from dataclasses import field
from typing import Any

from segtool.frozen import frozen

FORMAT_VERSION = 2


@frozen
class Fingerprint:
    """A file that a result was made from."""

    path: str  # absolute
    sha256: str


@frozen
class ClassRecord:
    """One class of one image."""

    id: int
    pixels: int
    share: float  # of the pixels that have data
    regions: int | None  # connected parts; None where they were not counted
    ground_area: float | None  # square metres; None without a georeference
    colour: str  # #rrggbb, as in the overlay
    name: str = ""
    size: float | None = None  # its area, or volume in a stack, in the record's unit; None in a record of format 1


@frozen
class LevelRecord:
    """One level of Hier's tree. It has a range of the complexity weight λ only if it is stable."""

    k: int
    cost: float  # eq. 3, per site
    classes: tuple[int, ...]  # [leaf - 1] is that leaf's class at this level, 1..k
    lambda_low: float | None  # None where the level is not stable
    lambda_high: float | None  # None there too, and for k = 1, whose range has no end
    stability: float | None  # log(high / low); None where the range is missing or open


@frozen
class Record:
    """How one image's result was made, and what was found. From `method` on, the fields are the findings."""

    name: str  # NAME in the run folder, with / between folders
    command: str  # segment-pdc, segment-hier, apply, features or validate
    source: Fingerprint
    mask: Fingerprint | None
    model: Fingerprint | None  # apply only
    settings: dict[str, Any]
    versions: dict[str, str]  # of segtool and the libraries that decide a result
    changed_settings: dict[str, Any] = field(default_factory=dict)  # from that version's defaults, by dotted key
    side_files: tuple[Fingerprint, ...] = ()  # on which the reading of the source and the mask depends
    strokes: Fingerprint | None = None  # segment-guided only; the hash covers all that its classes were learnt from
    method: str | None = None  # pdc, hier or guided
    mode: str | None = None  # None in a record of format 1
    rows: int = 0
    cols: int = 0
    bands: int = 0
    planes: int = 1
    unit: str | None = None  # of the classes' sizes: um2, um3, m2 or px
    scale: float = 1.0  # the working resolution that was used
    white_level: float = 1.0
    k: int = 0  # classes of the model; with `apply` some may have no pixels here
    classes: tuple[ClassRecord, ...] = ()
    runners_up: tuple[int, ...] = ()  # other likely k, the best first
    tree: tuple[LevelRecord, ...] = ()  # Hier only: levels 1, 2, ...
    mean_confidence: float | None = None  # 0..1; None where nothing was labelled
    confusions: tuple[tuple[float, ...], ...] = ()  # with strokes, as in the model; rows and columns are `classes`
    notes: tuple[str, ...] = ()
    failed_outputs: dict[str, str] = field(default_factory=dict)  # why an extra of output.save was not written
    timings: dict[str, float] = field(default_factory=dict)  # seconds by stage, and `total`
    files: tuple[str, ...] = ()  # below the run folder, with / between folders
    format_version: int = FORMAT_VERSION


@frozen
class Failure:
    """Why the last attempt at an image gave no result. An earlier result of that name may still stand."""

    name: str
    source: str  # the absolute path
    reason: str
    format_version: int = FORMAT_VERSION
