"""A small map of the leaves of Hier's tree, as run lengths inside a script.

A page opened from file:// may run a script that lies beside it, but may not read the pixels of a picture there.
segtool itself only parses the JSON within.
"""

import json
from pathlib import Path

import numpy as np

from segtool.data.arrays import UInt8
from segtool.errors import InputError
from segtool.storage.atomic import write_bytes

LARGEST_SIDE = 512
OPENING, CLOSING = b"showLeaves(", b");\n"


def write_leaves(path: Path, leaves: UInt8) -> None:
    """Write a (rows, cols) map whose sides are at most LARGEST_SIDE."""
    flat = leaves.ravel()
    ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), flat.size - 1)
    runs = {"shape": leaves.shape, "values": flat[ends].tolist(), "lengths": np.diff(ends, prepend=-1).tolist()}
    write_bytes(path, OPENING + json.dumps(runs, separators=(",", ":")).encode() + CLOSING)


def read_leaves(path: Path, depth: int) -> UInt8:
    """Read the map of a tree that has `depth` leaves."""
    try:
        runs = json.loads(path.read_bytes().removeprefix(OPENING).removesuffix(CLOSING))
        if sum(runs["lengths"]) > LARGEST_SIDE**2 or max(runs["values"]) > depth:
            raise ValueError("the map is of another tree")
        rows, cols = runs["shape"]
        return np.repeat(np.array(runs["values"], np.uint8), runs["lengths"]).reshape(rows, cols)
    except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is missing or damaged; segment that image again with --overwrite") from error
