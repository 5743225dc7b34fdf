"""Models as .npz files: an array for each array field of `Model`, and JSON for the rest. Nothing is pickled."""

import json
import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, make_dataclass
from itertools import pairwise
from pathlib import Path
from types import NoneType
from typing import Any, Protocol, get_args

import numpy as np

from segtool.data.arrays import Array, Bool, Float32, Float64, Int32, UInt8
from segtool.data.hierarchy import Hierarchy
from segtool.data.legend import Legend
from segtool.data.light import Light
from segtool.data.model import Model
from segtool.errors import ModelError
from segtool.features.looks import CONTRASTS, look_columns
from segtool.settings.checking import build
from segtool.settings.root import Settings
from segtool.storage.atomic import replacing
from segtool.storage.limits import MAX_BANDS
from segtool.storage.migration import upgrade_model
from segtool.version import VERSION

FORMAT_VERSION = 2
MAX_CLASSES = 255  # labels are bytes
MAX_SCALE = 4
MAX_LOOKS = 2**16
MAX_BYTES = 2**28  # unpacked; 255 classes and leaves with 256 bands and 64 bins take about a sixth of this
ZIP_SIGNATURE = b"PK"
DTYPES = {Bool: np.bool_, UInt8: np.uint8, Int32: np.int32, Float32: np.float32, Float64: np.float64}


class StoredMode(Protocol):
    """What a mode says of its part of a model: the dataclass that holds it, and a check that raises ValueError."""

    @property
    def parameters(self) -> type: ...

    @property
    def check(self) -> Callable[[Model[Any]], None]: ...


def save_model(model: Model[Any], path: Path) -> None:
    """Write a model to exactly this path."""
    arrays: dict[str, Any] = {}
    text = json.dumps(_store(Model, model, "", arrays))
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, format_version=FORMAT_VERSION, segtool_version=VERSION, model=text, **arrays)


def read_model(path: Path, mode_named: Callable[[str], StoredMode]) -> Model[Any]:
    """Read a model, and check every type, shape and range that labelling relies on."""
    try:
        with path.open("rb") as file:
            if file.read(len(ZIP_SIGNATURE)) != ZIP_SIGNATURE:
                raise ModelError(f"{path} is not a segtool model; make one with `segtool fit`")
            file.seek(0)
            return _read(path, np.load(file, allow_pickle=False), mode_named)
    except ModelError:
        raise
    except Exception as error:  # zip, zlib, NumPy and JSON each have their own
        if isinstance(error, OSError) and error.filename:
            raise ModelError(f"{path} cannot be read: {error.strerror}") from error
        cause = f"missing {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ModelError(f"{path} is damaged ({cause}); copy it again or fit it again") from error


def _read(path: Path, archive: Any, mode_named: Callable[[str], StoredMode]) -> Model[Any]:
    if "format_version" not in archive:
        raise ModelError(f"{path} is not a segtool model; make one with `segtool fit`")
    if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
        raise ModelError(f"{path} unpacks to more than the limit of {MAX_BYTES // 2**20} MiB")
    version = int(archive["format_version"])
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format {version}, newer than the {FORMAT_VERSION} of segtool {VERSION}; upgrade segtool"
        )
    if version < 1:
        raise ValueError(f"there is no format {version}")
    stored = json.loads(str(archive["model"]))
    stored = upgrade_model(stored, archive) if version == 1 else stored
    mode = mode_named(stored["mode"])
    kinds = {field.name: field.type for field in fields(Model)} | {"parameters": mode.parameters}
    model: Model[Any] = Model(**{name: _restore(kind, stored[name], name, archive) for name, kind in kinds.items()})
    require(1 <= model.bands <= MAX_BANDS and (model.bands == 3 or not model.is_rgb), "bands")
    require(0 < model.scale <= MAX_SCALE, "scale")
    require(all(1 <= k <= MAX_CLASSES for k in (model.k, *model.runners_up)), "k")
    require((model.method == "hier") == (model.hierarchy is not None), "method")
    require(model.hierarchy is None or (_is_tree(model.hierarchy) and model.k <= model.hierarchy.depth), "hierarchy")
    require(_is_legend(model.legend, model.k), "legend")
    require(model.confusions is None or model.confusions.shape == (model.k, model.k), "confusions")
    require(model.light is None or _is_light(model.light, model), "light")
    mode.check(model.without_surround())
    return model


def require(holds: object, part: str) -> None:
    """Refuse a part of a model that came from a file. The kernels that will index its arrays check no bounds."""
    if not holds:
        raise ValueError(f"{part} is out of range, or does not fit the rest")


def _is_legend(legend: Legend, k: int) -> bool:
    rising = all(lower < higher for lower, higher in pairwise((0, *legend.ids, MAX_CLASSES + 1)))
    coloured = all(re.fullmatch("(#[0-9a-f]{6})?", colour) for colour in legend.colours)
    return rising and coloured and len(legend.ids) == len(legend.names) == len(legend.colours) == k


def _is_light(light: Light, model: Model[Any]) -> bool:
    levels, mix, known, bands = light.levels, light.mix, light.known, (model.input_bands,)
    ranged = levels.black.shape == levels.white.shape == bands and np.all(levels.black < levels.white)
    scaled = 0 <= levels.knee <= 1 and light.units.top >= 0 and light.units.full_scale > 0
    shapes = (mix.weights.shape, mix.offsets.shape) if mix else (bands * 2, bands)
    columns = (look_columns(*bands),)
    knows = known is None or (
        (known.ranges.shape, known.looks.shape[1:], known.metric.shape) == (bands, columns, columns * 2)
        and 2 <= len(known.looks) <= MAX_LOOKS
        and known.ranges.min() > 0 <= known.spread
        and known.looks[:, CONTRASTS].min() >= 0
    )
    surrounded = light.surround is None or (light.surround.shape == bands and model.k > 1)
    return bool(ranged and scaled and knows and surrounded) and shapes == ((*bands, model.bands), (model.bands,))


def _is_tree(tree: Hierarchy) -> bool:
    """Level k uses each id from 1 to k, keeps 0 for no data, and lies within the level before."""
    if tree.levels.shape != (tree.depth, tree.depth + 1) or tree.costs.shape != (tree.depth,):
        return False
    levels = tree.levels.tolist()
    numbered = all(level[0] == 0 and set(level[1:]) == set(range(1, k + 1)) for k, level in enumerate(levels, 1))
    return numbered and all(len(set(zip(*pair, strict=True))) == k + 1 for k, pair in enumerate(pairwise(levels), 2))


def _store(kind: Any, value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """Return a value as JSON holds it. An array goes to `arrays`, and leaves its name there in its place."""
    if value is None:
        return None
    kind = type(value) if is_dataclass(value) else _required(kind)
    if kind in DTYPES:
        arrays[name] = np.asarray(value, DTYPES[kind])
        return name
    if is_dataclass(kind):
        return {f.name: _store(f.type, getattr(value, f.name), _join(name, f.name), arrays) for f in fields(kind)}
    return np.asarray(value).tolist()  # NumPy's scalars become Python's


def _restore(kind: Any, stored: Any, name: str, archive: Any) -> Any:
    if stored is None and NoneType in get_args(kind):
        return None
    kind = _required(kind)
    if kind in DTYPES:
        array = archive[stored]
        if array.dtype.type is not DTYPES[kind] or not np.isfinite(array).all():
            raise ValueError(f"{name} does not hold finite {DTYPES[kind].__name__} values")
        return np.require(array, DTYPES[kind], ["C", "A", "W"])
    if isinstance(kind, type) and is_dataclass(kind) and kind is not Settings:
        return kind(**{f.name: _restore(f.type, stored[f.name], _join(name, f.name), archive) for f in fields(kind)})
    field = name.rpartition(".")[2]  # plain values are checked as settings are
    return getattr(build(make_dataclass("Plain", [(field, kind)]), {field: stored}), field)


def _required(kind: Any) -> Any:
    """Turn `X | None` into X."""
    options = get_args(kind)
    return options[0] if options[1:] == (NoneType,) else kind


def _join(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer else inner
