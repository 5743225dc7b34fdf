"""The settings described for people: as commented YAML, and as the page that `make docs` writes."""

import json
import textwrap
from collections.abc import Iterator
from dataclasses import Field, fields, is_dataclass
from inspect import getdoc
from typing import Any

from segtool.settings.checking import describe
from segtool.settings.root import Settings

COMMENT_WIDTH = 100
INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from the declarations in segtool/settings/. -->

A later source wins: the default, then `-c NAME|FILE`, then `--set section.key=value`, then a flag such as `-k`.
`segtool config` takes the same `-c` and `--set`, and prints the result as YAML that can be saved and edited.

```yaml
k: 4
features:
  wavelengths: [4, 8, 16]
```

A config is UTF-8 or UTF-16, of at most 64 KiB, and names only what it changes. Each value is read as its setting's
type, so `1e-3` is a number and `010` is ten. A list is `[4, 8]` or `4,8`, and `[]` is the empty one. The presets are
the files of `segtool/presets/`.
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
    lines = [INTRODUCTION, *_table(defaults, "")]
    for name, section in vars(defaults).items():
        if is_dataclass(section):
            lines += ["", f"## {name}", "", _summary(section), "", *_table(section, f"{name}.")]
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


def _table(section: Any, prefix: str) -> Iterator[str]:
    yield from ("| Setting | Default | Meaning | Allowed |", "|---|---|---|---|")
    for field in fields(section):
        if not is_dataclass(field.type):
            cells = f"`{prefix}{field.name}`", f"`{as_text(field.default)}`", field.metadata["description"]
            yield f"| {' | '.join(cells)} | {_allowed(field)} |"


def _allowed(field: Field[Any]) -> str:
    return describe(field.type, field.metadata)


def _summary(section: Any) -> str:
    return str(getdoc(section)).splitlines()[0]
