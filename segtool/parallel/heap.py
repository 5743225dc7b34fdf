"""Fewer page faults in a worker, where glibc allocates. Elsewhere these do nothing; no page of theirs is touched."""

from functools import cache

BLOCK_BYTES = 31 * 2**20  # just below the largest block that glibc agrees to keep


def keep_freed_memory() -> None:
    """Stop glibc from giving freed arrays back to the system, only to fault them in again for the next image.

    Once a large block has been freed, it keeps up to twice as much for reuse.
    """
    bytes(BLOCK_BYTES)


@cache
def use_huge_pages() -> None:
    """NumPy asks for huge pages for a large array. Freed and kept, its block then holds the small arrays too."""
    import numpy as np

    np.empty(BLOCK_BYTES, np.uint8)
