"""Windows put together from the blocks in which a file stores its pixels."""

# A strip spans the image, so each window of a row of windows needs the same strips. They are kept once decoded:
# this many rows of them, which is more than a window has, and as many of their columns as fit in this many bytes.
KEPT_ROWS = 2048
KEPT_BYTES = 2**27
LEAST_KEPT_COLUMNS = 2048
MOST_KEPT_BYTES = 2**28  # even where the least number of columns takes more than KEPT_BYTES


def kept_columns(pixel_bytes: int) -> int:
    """Return how many columns of each decoded strip are kept."""
    return max(KEPT_BYTES // (KEPT_ROWS * pixel_bytes), LEAST_KEPT_COLUMNS)


def kept_rows(row_bytes: int) -> int:
    """Return how many rows are kept. With many bands they are fewer, and windows are smaller too."""
    return max(1, min(KEPT_ROWS, MOST_KEPT_BYTES // row_bytes))


def overlaps(start: int, length: int, side: int) -> list[tuple[int, slice, slice]]:
    """Along one axis: each block that a window meets, the part of the block, and its place in the window."""
    found = []
    for block in range(start // side, (start + length - 1) // side + 1):
        first, last = max(start, block * side), min(start + length, (block + 1) * side)
        found.append((block, slice(first - block * side, last - block * side), slice(first - start, last - start)))
    return found
