"""Windows put together from the blocks in which a file stores its pixels."""

# A strip spans the image, so each window of a row of windows needs the same strips. They are kept once decoded:
# this many rows of them, which is more than a window has, and as many of their columns as fit in this many bytes.
KEPT_ROWS = 2048
KEPT_BYTES = 2**27
LEAST_KEPT_COLUMNS = 2048


def kept_columns(pixel_bytes: int) -> int:
    """Return how many columns of each decoded strip are kept."""
    return max(KEPT_BYTES // (KEPT_ROWS * pixel_bytes), LEAST_KEPT_COLUMNS)


def strips_fit(pixel_bytes: int) -> bool:
    """Whether even the narrowest strips that are worth keeping fit. With many bands they do not."""
    return KEPT_ROWS * LEAST_KEPT_COLUMNS * pixel_bytes <= KEPT_BYTES


def overlaps(start: int, length: int, side: int) -> list[tuple[int, slice, slice]]:
    """Along one axis: each block that a window meets, the part of the block, and its place in the window."""
    found = []
    for block in range(start // side, (start + length - 1) // side + 1):
        first, last = max(start, block * side), min(start + length, (block + 1) * side)
        found.append((block, slice(first - block * side, last - block * side), slice(first - start, last - start)))
    return found
