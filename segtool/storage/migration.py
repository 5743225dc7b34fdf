"""Bringing the models and records of format 1 up to date. Their settings change as a config's do."""

from collections.abc import Mapping
from typing import Any

from segtool.data.legend import Legend
from segtool.settings.resolve import flattened, migrated, to_mapping


def upgrade_model(stored: dict[str, Any], arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Return the JSON of a model of format 1 as format 2 has it. Its arrays keep their names."""
    return stored | {
        "mode": "objects" if stored["by_regions"] else "textures",
        "settings": _upgrade_settings(stored["settings"]),
        "bands": len(arrays["scaling.steps"]),
        "is_rgb": stored["scaling"]["is_rgb"],
        "k": len(arrays["classes.offsets"]),
        "legend": to_mapping(Legend.plain(len(arrays["classes.offsets"]))),
        "confusions": None,
        "light": None,
        "parameters": {part: stored[part] for part in ("scaling", "binning", "classes", "leaves")},
    }


def upgrade_record(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON of an image's record of format 1 as format 2 has it."""
    changed = migrated(stored["changed_settings"])
    return stored | {"settings": _upgrade_settings(stored["settings"]), "changed_settings": changed}


def _upgrade_settings(stored: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in migrated(flattened(stored)).items():
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    nested.setdefault("scene", {}).update(all_wavelengths=True, join_halos=False, least_regions=1)  # as it then was
    return nested
