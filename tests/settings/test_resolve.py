from pathlib import Path

import numpy as np
import pytest

from segtool.errors import SettingsError
from segtool.settings.reference import reference_page
from segtool.settings.resolve import differences, flattened, from_mapping, to_mapping
from segtool.settings.root import Settings


def test_the_defaults_pass_their_own_checks():
    assert from_mapping(to_mapping(Settings())) == Settings()


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        ("k", "010", 10),
        ("k", np.int64(4), 4),
        ("k", "Auto", "auto"),
        ("input.white_level", "1e-3", 0.001),
        ("input.page", "null", None),
        ("input.bands", "4,3,2", [4, 3, 2]),
        ("input.bands", "[4, 3]", [4, 3]),
        ("input.bands", np.arange(1, 3), [1, 2]),
        ("input.bands", 2, [2]),
        ("input.bands", "[]", []),
        ("refine.prior", "no", False),
        ("features.colour", "none", "none"),
    ],
)
def test_a_value_is_read_as_its_declared_type(key, given, expected):
    value = flattened(to_mapping(from_mapping({key: given})))[key]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("key", "given"),
    [
        *[("k", wrong) for wrong in (0, 256, 2.5, True, "three", None, [3], "9" * 5000)],
        *[("anneal.cooling", wrong) for wrong in ("nan", "inf", "0,5", 10**400, [0.5])],
        ("input.bands", [0]),
        ("input.bands", [1] * 5000),
        ("refine.prior", "maybe"),
        ("anneal", 3),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_wrong_value_is_named_briefly_with_what_is_allowed(key, given):
    with pytest.raises(SettingsError, match=rf"^{key}: expected .{{,150}}$"):
        from_mapping({key: given})


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("anneal.coolng", "cooling"),
        ("cooling", "anneal.cooling"),
        ("feature.bins", "features"),
        ("max-k", "hier.max_k"),
    ],
)
def test_an_unknown_key_gets_the_nearest_one(key, advice):
    with pytest.raises(SettingsError, match=rf"unknown setting; did you mean {advice}\?"):
        from_mapping({key: 1})


def test_outputs_are_no_difference_between_settings():
    other = from_mapping({"seed": 2, "output": {"save": "colour"}})
    assert differences(to_mapping(Settings()), to_mapping(other)) == {"seed": 2}


def test_the_settings_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text(encoding="utf-8") == reference_page() + "\n", "run `make docs`"
