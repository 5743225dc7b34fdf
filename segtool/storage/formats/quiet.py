"""Silencing a library's remarks on ordinary files, without leaving the host program's settings changed."""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

# Faulty EXIF blocks, Pillow's own size limit, a raster without a place: what matters among these is raised.
IGNORED_WARNINGS = (
    ("ignore", None, Warning, re.compile(r"PIL\."), 0),
    ("ignore", re.compile("Dataset has no geotransform"), UserWarning, None, 0),
)
LOGGERS = ("tifffile", "imagecodecs")  # without a handler, Python would print their records


@contextmanager
def quietly() -> Iterator[None]:
    """Add filters and handlers, and take the same ones away again.

    `warnings.catch_warnings` puts back a saved list instead, which goes wrong when calls overlap in several threads.
    """
    filters: Any = warnings.filters
    handler = logging.NullHandler()
    filters[:0] = IGNORED_WARNINGS
    for name in LOGGERS:
        logging.getLogger(name).addHandler(handler)
    try:
        yield
    finally:
        for name in LOGGERS:
            logging.getLogger(name).removeHandler(handler)
        for entry in IGNORED_WARNINGS:
            with suppress(ValueError):  # the host has reset its filters meanwhile
                filters.remove(entry)
