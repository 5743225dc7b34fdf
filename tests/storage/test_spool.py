import numpy as np

from segtool.data.labels import LabelMaps
from segtool.data.raster import Window
from segtool.data.windows import split
from segtool.storage import spool


def test_tiles_in_any_order_come_back_as_strips_again_and_again(monkeypatch):
    monkeypatch.setattr(spool, "KEPT_IN_MEMORY", 1000)
    labels, confidence = np.random.default_rng(0).integers(0, 256, (2, 700, 333), np.uint8)
    windows = reversed(list(split(Window(0, 0, 700, 333), 150)))
    tiles = ((window, LabelMaps(labels[window.slices], None, confidence[window.slices])) for window in windows)
    with spool.spooled(tiles, 700, 333) as strips:
        assert [(len(maps.labels), maps.leaves) for maps in strips] == [(256, None), (256, None), (188, None)]
        assert np.array_equal(np.concatenate([maps.labels for maps in strips]), labels)
        assert np.array_equal(np.concatenate([maps.confidence for maps in strips]), confidence)
