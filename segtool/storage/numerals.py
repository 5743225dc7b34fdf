"""Millions of numbers as text, at a small part of the cost of formatting each in Python."""

from collections.abc import Iterator, Sequence

import numpy as np

from segtool.data.arrays import Array, Int64, UInt8
from segtool.numerics.compiler import kernel

LONGEST_NUMERAL = 22  # a sign, 19 digits, and a point with a zero before it
BYTES_AT_ONCE = 2**23
DIGITS = 7  # are kept of the smallest value that a column can have
ZERO, POINT, MINUS = b"0.-"


def decimals_for(smallest: float) -> int:
    """Return the decimal places that show a value of this size, and any larger, precisely enough."""
    return int(np.clip(DIGITS - 1 - np.floor(np.log10(smallest or 1)), 0, 18))


def spell(values: Array, decimals: Array, endings: Array, texts: Sequence[bytes]) -> Iterator[bytes]:
    """Yield the text of finite values, each rounded to its `decimals` and followed by `texts[its ending]`.

    The three arrays have one length. Zeros at the end of a fraction are left out.
    """
    starts, letters = np.cumsum([0, *map(len, texts)]), np.frombuffer(bytearray(b"".join(texts)), np.uint8)
    longest = LONGEST_NUMERAL + max(map(len, texts))
    at_once = max(1, BYTES_AT_ONCE // longest)
    for first in range(0, len(values), at_once):
        part = slice(first, first + at_once)
        places, after = decimals[part].astype(np.int64), endings[part].astype(np.int64)
        scaled = np.rint(values[part] * (10.0 ** np.arange(19))[places])
        if not (np.abs(scaled).max() < 2**63 and 0 <= after.min() <= after.max() < len(texts)):
            raise ValueError("a number is too large to be written, or has no ending")
        text = np.empty(len(scaled) * longest, np.uint8)
        yield text[: _spell(scaled.astype(np.int64), places, after, starts, letters, text)].tobytes()


@kernel("i8(i8[::1], i8[::1], i8[::1], i8[::1], u1[::1], u1[::1])")
def _spell(scaled: Int64, decimals: Int64, endings: Int64, starts: Int64, letters: UInt8, text: UInt8) -> int:
    end = 0
    for index in range(len(scaled)):
        rest, places = abs(scaled[index]), decimals[index]
        while places and rest % 10 == 0:
            rest, places = rest // 10, places - 1
        if scaled[index] < 0:
            text[end] = MINUS
            end += 1
        digits, higher = 1, rest // 10
        while higher or digits <= places:
            digits, higher = digits + 1, higher // 10
        end += digits + (places > 0)
        at = end
        for digit in range(digits):
            if digit == places > 0:
                at -= 1
                text[at] = POINT
            at -= 1
            text[at], rest = ZERO + rest % 10, rest // 10
        for letter in range(starts[endings[index]], starts[endings[index] + 1]):
            text[end] = letters[letter]
            end += 1
    return end
