"""Turning plain values into frozen dataclasses, led by the declared types.

Text is read as the type that its field declares. So a flag, `--set` and YAML agree, and `1e-3`, `010` and `no` mean
what they look like.
"""

import math
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin

from segtool.errors import SettingsError

T = TypeVar("T")
Key: TypeAlias = tuple[str, ...]

MOST_ITEMS = 1024  # in one list; the longest in real use names the bands of a hyperspectral scene
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
NOTHING = ("", "~", "null", "none")
NOUNS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", NoneType: "null"}


class FieldError(SettingsError):
    """A wrong value or name, with the key by which a config file finds its line."""

    def __init__(self, key: Key, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{'.'.join(self.key) or 'settings'}: {self.problem}"


def build(kind: type[T], values: Any, key: Key = ()) -> T:
    """Make a dataclass from a nested mapping. Missing fields take their defaults."""
    declared = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(values, Mapping):
        raise FieldError(key, f"expected a section with the keys {', '.join(declared)}, not {reprlib.repr(values)}")
    checked = {}
    for name, value in values.items():
        place = (*key, str(name))
        if name not in declared:
            raise FieldError(place, f"unknown setting; {_advice(str(name), kind)}")
        field = declared[name]
        try:
            checked[name] = _convert(field.type, value, field.metadata, place)
        except (ValueError, OverflowError):
            expected = describe(field.type, field.metadata)
            raise FieldError(place, f"expected {expected}, not {reprlib.repr(value)}") from None
    return kind(**checked)


def describe(kind: Any, limits: Mapping[str, Any]) -> str:
    """Say in words which values a type and its range allow."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return ", or ".join(describe(part, limits) for part in parts)
    if origin is Literal:
        return " or ".join(filter(None, (", ".join(map(str, parts[:-1])), str(parts[-1]))))
    if origin is tuple:
        return f"a list, each item {describe(parts[0], limits)}"
    noun, low, high = NOUNS.get(kind, "a section"), limits.get("low"), limits.get("high")
    if kind not in (int, float) or (low is None and high is None):
        return noun
    return noun + (f" from {low}" if low is not None else "") + (f" to {high}" if high is not None else " up")


def _convert(kind: Any, value: Any, limits: Mapping[str, Any], key: Key) -> Any:
    """Return `value` as a `kind`, or raise ValueError."""
    if kind is int or kind is float:
        return _number(kind, value, limits)
    origin, parts = get_origin(kind), get_args(kind)
    word = value.strip().lower() if isinstance(value, str) else None
    if origin in (Union, UnionType):
        if value is None and NoneType in parts:
            return None
        if word in NOTHING and NoneType in parts and limits:  # a setting; in a record, text is always text
            return None
        for part in parts:
            with suppress(ValueError):
                return _convert(part, value, limits, key)
    elif origin is tuple:
        items = _items(value)
        if not limits and parts[0] is int and set(map(type, items)) == {int}:  # a record's tree holds hundreds
            return tuple(items)
        return tuple(_convert(parts[0], item, limits, key) for item in items)
    elif origin is Literal:
        for choice in parts:
            if str(choice) == str(value).strip().lower():
                return choice
    elif isinstance(kind, type) and is_dataclass(kind):
        return build(kind, {} if word in NOTHING else value, key)
    elif isinstance(value, origin or kind):
        return value
    elif kind is bool and word in TRUTHS:
        return TRUTHS[word]
    elif kind is NoneType and word in NOTHING:
        return None
    raise ValueError


def _number(kind: type, value: Any, limits: Mapping[str, Any]) -> float:
    if type(value) is bool or not isinstance(value, (kind, str, Integral if kind is int else Real)):
        raise ValueError
    number, low, high = kind(value), limits.get("low"), limits.get("high")
    if not math.isfinite(number) or (low is not None and number < low) or (high is not None and number > high):
        raise ValueError
    return number


def _items(value: Any) -> list[Any]:
    """Accept a list, one item, or text such as `4,3,2` and `[4, 3, 2]`."""
    if isinstance(value, str):
        text = value.strip().removeprefix("[").removesuffix("]").strip()
        value = [] if text.lower() in NOTHING else text.split(",")
    items = list(value) if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    if len(items) > MOST_ITEMS:
        raise ValueError
    return items


def _advice(name: str, kind: Any) -> str:
    """Name the likeliest setting, in this section or below it, or else list the section."""
    from difflib import get_close_matches

    own = {field.name: field.name for field in fields(kind)}
    sections = [field for field in fields(kind) if is_dataclass(field.type)]
    below = {inner.name: f"{outer.name}.{inner.name}" for outer in sections for inner in fields(outer.type)}  # type: ignore[arg-type]
    known = below | own
    close = get_close_matches(name.lower(), known, n=1)
    return f"did you mean {known[close[0]]}?" if close else f"choose from {', '.join(own)}"
