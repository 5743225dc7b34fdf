"""How a setting is declared: a dataclass field with its default, help text and range."""

from dataclasses import field
from typing import Any, TypeVar, cast

T = TypeVar("T")


def setting(default: T, description: str, *, low: float | None = None, high: float | None = None) -> T:
    """Declare a setting. `low` and `high` are inclusive, and bound each item of a tuple."""
    metadata: dict[str, Any] = {"description": description, "low": low, "high": high}
    return cast(T, field(default=default, metadata=metadata))
