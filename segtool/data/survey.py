"""A bounded part of an image that stands for all of it."""

import numpy as np

from segtool.data.arrays import Array, Bool
from segtool.frozen import frozen

GOLDEN_SECTION = (5**0.5 - 1) / 2  # its multiples fall evenly, and in step with no periodic texture


@frozen
class Survey:
    """A whole image, or a grid of patches of it that are laid side by side. It has a valid pixel."""

    values: Array  # (rows, cols, bands); anything where not valid
    valid: Bool | None  # (rows, cols); None where every pixel is valid
    rows: Array  # (rows,): the image's row that each came from, in rising order
    cols: Array  # (cols,)

    def places(self, count: int) -> tuple[Array, Array]:
        """Return the indices into `values` of up to `count` valid pixels, evenly spread."""
        return np.divmod(spread_pixels(count, len(self.rows) * len(self.cols), self.valid), len(self.cols))


def spread_pixels(count: int, pixels: int, valid: Bool | None) -> Array:
    """Return the flat indices of up to `count` of an image's valid pixels, evenly spread."""
    available = pixels if valid is None else int(np.count_nonzero(valid))
    chosen = np.arange(min(count, available))
    if available > count:
        jitter = chosen * GOLDEN_SECTION
        chosen = ((chosen + (jitter - np.floor(jitter))) * (available / count)).astype(np.intp)
    return chosen if valid is None else np.flatnonzero(valid)[chosen]
