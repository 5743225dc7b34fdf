import numpy as np
import pytest

from segtool.data.raster import Window
from segtool.data.windows import read_all, whole
from segtool.engine.valid_part import Part, valid_part, valid_window
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster

SHAPE = (900, 1100)


def masked(*windows):
    valid = np.zeros(SHAPE, bool)
    for window in windows:
        valid[window.slices] = True
    return array_raster(np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8), InputSettings(), valid)


@pytest.mark.parametrize("window", [Window(0, 0, 1, 1), Window(899, 0, 1, 1100), Window(101, 703, 333, 251)])
def test_the_part_holds_exactly_the_valid_pixels_and_the_surround_the_rest(window):
    raster = masked(window)
    part = valid_part(raster)
    assert isinstance(part, Part)
    assert read_all(part).valid is None
    assert np.array_equal(read_all(part).pixels, read_all(raster).pixels[window.slices])
    covered = np.zeros(SHAPE, int)
    for each in (part.window, *part.surround()):
        covered[each.slices] += 1
    assert (covered == 1).all()


def test_separate_areas_share_one_rectangle():
    assert valid_window(masked(Window(10, 20, 5, 5), Window(300, 400, 50, 60))) == Window(10, 20, 340, 440)


def test_an_image_that_is_mostly_valid_is_only_glanced_at():
    source, seen = masked(Window(50, 50, 800, 1000)), []

    class Watched:
        info = source.info

        def read(self, window):
            seen.append(window.rows * window.cols)
            return source.read(window)

    assert valid_window(Watched()) == whole(source.info)
    assert sum(seen) < 0.01 * np.prod(SHAPE)
