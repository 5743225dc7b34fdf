"""Settings from a packaged preset or a YAML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from segtool.errors import SettingsError
from segtool.settings.checking import FieldError
from segtool.settings.resolve import changed
from segtool.settings.root import Settings

PRESETS = Path(__file__).parent.parent / "presets"
MOST_BYTES = 65_536  # ten times every setting with its comment
MOST_DEPTH = 3  # settings, a section, a list


def presets() -> dict[str, Path]:
    """Return the packaged presets by name."""
    return {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}


def read_config(config: str | Path, base: Settings) -> Settings:
    """Return `base` with the changes of a preset or a file. A fault is named with its line."""
    path = presets().get(config, Path(config)) if isinstance(config, str) else config
    lines: dict[str, int] = {}
    try:
        return changed(base, _parse(_read(path), lines))
    except FieldError as error:
        key = ".".join(error.key)
        line = lines.get(key) or next((lines[other] for other in lines if other.startswith(f"{key}.")), 1)
        raise SettingsError(f"{config}, line {line}: {error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "a tab, where YAML needs spaces" if "'\\t'" in str(error.problem) else error.problem
        raise SettingsError(f"{config}, line {line}: {problem}") from None
    except yaml.YAMLError:
        raise SettingsError(f"{config} is not text in UTF-8 or UTF-16; save it as UTF-8") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise SettingsError(f"{path} is neither a file nor a preset; the presets are {', '.join(presets())}") from None
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise SettingsError(f"{path} is too large for a config, which has at most {MOST_BYTES:,} bytes")
    return content


def _parse(content: bytes, lines: dict[str, int]) -> dict[str, Any]:
    """Return a document with every value left as text, and fill `lines` with the line of each dotted key.

    PyYAML's events are used and not its loader, which would guess types and let the last of two equal keys win.
    """
    events = yaml.parse(content, Loader=yaml.BaseLoader)
    anchors: dict[str | None, Any] = {}

    def until(end: type) -> Iterator[yaml.Event]:
        while not isinstance(event := next(events), end):
            yield event

    def value(event: Any, prefix: str, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _fault(event, f"*{event.anchor} names no earlier &{event.anchor}")
            return anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            found: Any = event.value
        elif depth > MOST_DEPTH:
            raise _fault(event, "nested more deeply than any setting")
        elif isinstance(event, yaml.SequenceStartEvent):
            found = [value(item, prefix, depth + 1) for item in until(yaml.SequenceEndEvent)]
        else:
            found = {}
            for key in until(yaml.MappingEndEvent):
                if not isinstance(key, yaml.ScalarEvent):
                    raise _fault(key, "expected the name of a setting")
                if (name := prefix + key.value) in lines:
                    raise _fault(key, f"{name} is given twice, first on line {lines[name]}")
                lines[name] = key.start_mark.line + 1 if key.start_mark else 1
                found[key.value] = value(next(events), f"{name}.", depth + 1)
        anchors[event.anchor] = found
        return found

    document: dict[str, Any] = {}
    for event in events:
        if document and isinstance(event, yaml.CollectionStartEvent):
            raise _fault(event, "a second document; a config has one")
        if isinstance(event, yaml.NodeEvent) and (found := value(event, "", 1)):
            if not isinstance(found, dict):
                raise _fault(event, "expected settings such as `k: 3`, with a plain space after the colon")
            document = found
    return document


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
