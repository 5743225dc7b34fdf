"""The settings described for people: as commented YAML, and as the page that `make docs` writes."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass
from inspect import getdoc
from typing import Any, get_args, get_origin

from segtool.settings.checking import describe
from segtool.settings.root import Settings

COMMENT_WIDTH = 100
INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from the declarations in segtool/settings/. -->

A later source wins: the default, then `-c NAME|FILE`, then `--set section.key=value`, then a flag such as `-k`.
`segtool config` prints the result as YAML that can be saved and edited.

```yaml
k: 4
features:
  wavelengths: [4, 8, 16]
```

A config is UTF-8 or UTF-16, of at most 64 KiB, and names only what it changes. Each value is read as its setting's
type, so `1e-3` is a number and `010` is ten. A list is `[4, 8]` or `4,8`.

Each setting below has its default, and then its range or choices. The range of a list bounds each item, and a setting
whose default is `auto` or `null` also takes that word.
"""


def commented_yaml(section: Any, indent: str = "") -> Iterator[str]:
    """Yield the lines of a config that gives these settings."""
    for field in fields(section):
        value = getattr(section, field.name)
        if is_dataclass(value):
            yield from ("", f"# {_summary(value)}", f"{field.name}:", *commented_yaml(value, "  "))
        else:
            comment = f"{field.metadata['description']} ({_allowed(field)})"
            yield from (f"{indent}# {line}" for line in textwrap.wrap(comment, COMMENT_WIDTH))
            yield f"{indent}{field.name}: {as_text(value)}"


def reference_page() -> str:
    """Return docs/settings.md."""
    defaults = Settings()
    lines = [INTRODUCTION, *_entries(defaults, "")]
    for name, section in vars(defaults).items():
        if is_dataclass(section):
            lines += ["", f"## {name}", "", _summary(section), "", *_entries(section, f"{name}.")]
    return "\n".join(lines)


def declaration(key: str) -> Field[Any]:
    """Return the field of a dotted key."""
    kind: Any = Settings
    for name in key.split("."):
        field = next(field for field in fields(kind) if field.name == name)
        kind = field.type
    return field


def as_text(value: Any) -> str:
    """Spell a value as YAML and `--set` take it."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(as_text, value))}]"
    return value if isinstance(value, str) and value.isalpha() else json.dumps(value, ensure_ascii=False)


def _entries(section: Any, prefix: str) -> Iterator[str]:
    for field in fields(section):
        if not is_dataclass(field.type):
            values = _values_in_brief(field)
            start = f"- `{prefix}{field.name}` = `{as_text(field.default)}`" + (f" ({values})" if values else "")
            yield f"{start}. {field.metadata['description']}"


def _values_in_brief(field: Field[Any]) -> str:
    """Return a setting's range or its choices, or nothing where the default shows what it takes."""
    low, high = field.metadata["low"], field.metadata["high"]
    if low is not None:
        return f"from {low}" if high is None else f"{low} to {high:.10g}"
    kind = get_args(field.type)[0] if get_origin(field.type) is tuple else field.type
    return ", ".join(choice for choice in get_args(kind) if isinstance(choice, str))


def _allowed(field: Field[Any]) -> str:
    return describe(field.type, field.metadata)


def _summary(section: Any) -> str:
    return str(getdoc(section)).splitlines()[0]
