import inspect
import pickle
from dataclasses import FrozenInstanceError, field, replace
from functools import cached_property

import pytest

from segtool.frozen import frozen


@frozen
class Point:
    x: int
    y: int = 0
    notes: list[str] = field(default_factory=list, compare=False, repr=False)

    @cached_property
    def both(self):
        return [self.x, self.y]


@frozen
class Named(Point):
    name: str = ""

    def __repr__(self):
        return self.name


@pytest.mark.parametrize("name", ["x", "y", "notes", "other"])
def test_nothing_can_be_assigned_or_deleted(name):
    for point in (Point(1), pickle.loads(pickle.dumps(Point(1))), Named(1)):
        with pytest.raises(FrozenInstanceError):
            setattr(point, name, 2)
        with pytest.raises(FrozenInstanceError):
            delattr(point, name)


def test_it_is_compared_hashed_and_shown_by_its_fields():
    assert len({Point(1, 2), Point(1, 2, ["aside"]), Point(2, 1), Named(1, 2), Named(1, 2, name="a"), (1, 2)}) == 5
    assert repr(Point(1, 2, ["aside"])) == "Point(x=1, y=2)"
    assert repr(Named(1, name="own")) == "own"


def test_it_is_a_dataclass():
    point = replace(Point(1), y=5)
    assert point.both is point.both == [1, 5]
    assert list(inspect.signature(Named).parameters) == ["x", "y", "notes", "name"]
