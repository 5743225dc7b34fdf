"""Settings to and from plain mappings, and layers of changes on top of one another."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from segtool.errors import SettingsError
from segtool.settings.checking import FieldError, build
from segtool.settings.root import Settings

FREE_AFTER_FIT = ("input.", "tiling.", "refine.min_size")
MODE_BY_REGIONS = {"auto": "auto", "always": "objects", "never": "textures"}


def to_mapping(section: Any) -> dict[str, Any]:
    """Return settings, or any other dataclass, as nested dicts and lists that JSON can hold."""
    return {field.name: _plain(getattr(section, field.name)) for field in fields(section)}


def from_mapping(mapping: Mapping[str, Any]) -> Settings:
    """Check a mapping and return its settings. Missing keys take their defaults."""
    return changed(Settings(), mapping)


def changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return `settings` with some checked changes, given as nested sections or as dotted keys."""
    if not changes:
        return settings
    merged = to_mapping(settings)
    for key, value in migrated(flattened(changes)).items():
        section, _, name = key.partition(".")
        if name and isinstance(merged.get(section), dict):
            merged[section][name] = value
        elif name:
            merged[section] = {name: value}
        elif not (isinstance(merged.get(section), dict) and value in ("", None)):  # a section with nothing under it
            merged[section] = value
    return build(Settings, merged)


def migrated(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Return values by dotted key, with format 1's `scene.regions` turned into `mode` unless that is given too."""
    values = dict(flat)
    if "scene.regions" in values:
        regions = str(values.pop("scene.regions")).strip().lower()
        if regions not in MODE_BY_REGIONS:
            raise FieldError(("scene", "regions"), "has become `mode`; use that")
        values.setdefault("mode", MODE_BY_REGIONS[regions])
    return values


def flattened(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of a mapping of sections by dotted key, such as `anneal.cooling`."""
    flat: dict[str, Any] = {}
    for key, value in mapping.items():
        flat |= {f"{key}.{name}": value[name] for name in value} if isinstance(value, Mapping) else {str(key): value}
    return flat


def differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of `second`, by dotted key, that can make its labels differ from those of `first`."""
    old, new = flattened(first), flattened(second)
    return {key: new[key] for key in new if key in old and old[key] != new[key] and not key.startswith("output.")}


def check_for_labelling(fitted: Settings, asked: Settings) -> None:
    """Refuse changes to a model's settings that only a new fit could honour."""
    for key in differences(to_mapping(fitted), to_mapping(asked)):
        if not key.startswith(FREE_AFTER_FIT):
            raise SettingsError(f"{key} belongs to the model; to change it, fit again")


def _plain(value: Any) -> Any:
    if isinstance(value, (int, float, str)):
        return value
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return to_mapping(value) if is_dataclass(value) else value
