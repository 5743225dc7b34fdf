"""Run folders made up from known maps, with no solver."""

from dataclasses import replace

import numpy as np

from segtool.data.raster import Tile
from segtool.data.record import ClassRecord, Failure, Fingerprint, LevelRecord, Record
from segtool.report.overlay import display, draw_overlay
from segtool.report.palette import hex_colours
from segtool.report.pictures import encode
from segtool.runs.records import write_record
from segtool.settings.resolve import to_mapping
from segtool.settings.root import Settings
from segtool.storage.atomic import write_bytes
from segtool.storage.leaf_maps import write_leaves

TILE = Tile(np.full((60, 80, 1), 128, np.uint8), None, 255, False)
LEAVES = np.repeat([np.repeat([1, 3, 2, 4], [8, 12, 20, 40])], 60, axis=0).astype(np.uint8)
TREE = (
    LevelRecord(1, 1.0, (1, 1, 1, 1), 0.8656, None, None),
    LevelRecord(2, 0.4, (1, 2, 1, 2), 0.1443, 0.8656, 1.792),
    LevelRecord(3, 0.39, (1, 2, 3, 2), None, None, None),
    LevelRecord(4, 0.3, (1, 2, 3, 4), 0.0, 0.1443, None),
)
CLASSES = (
    ClassRecord(1, 1200, 0.25, 1, None, hex_colours(2)[1]),
    ClassRecord(2, 3600, 0.75, 1, None, hex_colours(2)[2]),
)


def make_record(name, **changes):
    source = Fingerprint(f"/data/{name}.png", "0" * 64)
    record = Record(
        name, "segment-hier", source, None, None, to_mapping(Settings()), {}, method="hier", rows=60, cols=80
    )
    return replace(record, **{"k": 2, "classes": CLASSES, "tree": TREE, "mean_confidence": 0.9} | changes)


def add_image(folder, name, **changes):
    write_bytes(folder.preview(name), encode(display(TILE), ".jpg"))
    write_leaves(folder.leaves(name), LEAVES)
    labels = np.array([0, *TREE[1].classes], np.uint8)[LEAVES]
    write_bytes(folder.overlay(name), encode(draw_overlay(TILE, labels), ".jpg"))
    write_record(folder.record(name), make_record(name, **changes))


def add_failure(folder, name, reason):
    write_record(folder.failure(name), Failure(name, f"/data/{name}.png", reason))


def add_shared(folder, name, share, **changes):
    """Add an image that a model with named classes has labelled."""
    classes = (
        replace(CLASSES[0], name="=ferrite", share=share, size=120.5),
        replace(CLASSES[1], name="<b>slag</b>", share=1 - share, size=2e-4),
    )
    model = Fingerprint("/data/model.npz", "1" * 64)
    add_image(folder, name, **{"model": model, "classes": classes, "unit": "um2", "mode": "phases"} | changes)
