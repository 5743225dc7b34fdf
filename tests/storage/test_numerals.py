import numpy as np
import pytest

from segtool.storage import numerals
from segtool.storage.numerals import decimals_for, spell


def test_numbers_are_written_as_python_writes_them(monkeypatch):
    monkeypatch.setattr(numerals, "BYTES_AT_ONCE", 1000)
    rng = np.random.default_rng(0)
    values = np.r_[0, 10, -100, 0.5, rng.normal(size=500) * 10.0 ** rng.integers(-9, 5, 500)]
    decimals, endings, texts = rng.integers(1, 9, 504), rng.integers(0, 3, 504), [b",", b"", "µ\n".encode()]
    expected = (f"{value:z.{places}f}".rstrip("0").rstrip(".") for value, places in zip(values, decimals, strict=True))
    assert b"".join(spell(values, decimals, endings, texts)) == b"".join(
        text.encode() + texts[ending] for text, ending in zip(expected, endings, strict=True)
    )


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e19])
def test_a_number_that_cannot_be_written_is_refused(value):
    with pytest.raises(ValueError, match="too large"):
        list(spell(np.array([value]), np.array([0]), np.array([0]), [b""]))


def test_seven_digits_of_the_smallest_value_are_kept():
    assert [decimals_for(value) for value in (2.5e-7, 1, 900, 1e10)] == [13, 6, 4, 0]
