import numpy as np
import pytest
from scipy import ndimage

from segtool.data.features import Channels
from segtool.labelmaps.confidence import CLEAR_LEAD, support
from segtool.modes.objects.outlines import LIKENESS, REACH, trace_outlines
from tests.reference import scene as literal


@pytest.mark.parametrize("seed", range(3))
def test_votes_agree_with_their_literal_twin(seed):
    rng = np.random.default_rng(seed)
    colours = rng.random((16, 32, 2), "f4")
    cells = rng.integers(0, 4, (2, 4), np.uint8).repeat(4, 0).repeat(4, 1)
    blocky = cells.repeat(2, 0).repeat(2, 1)
    channels = Channels(tuple(colours.transpose(2, 0, 1).copy()), np.zeros((1, 16, 32), np.uint8), 8, blocky > 0)
    expected, near_border = blocky.copy(), ndimage.morphological_gradient(cells, 3) > 0
    for y, x in np.argwhere(blocky * near_border.repeat(2, 0).repeat(2, 1)):
        expected[y, x] = literal.vote(colours, cells, y, x, REACH, LIKENESS)
    assert np.array_equal(trace_outlines(channels, cells, blocky, 2), expected)
    assert (expected != blocky).any()


def test_confidence_falls_at_borders_and_where_pixels_look_like_another_class():
    labels = np.repeat(np.uint8([1, 2]), 200)[None].repeat(200, 0)
    labels[:8] = 0
    scores = 2 * CLEAR_LEAD * np.float32([labels[::8, ::8] == 1, labels[::8, ::8] == 2])
    scores[:, 7:18, 35:45] = scores[::-1, 7:18, 35:45]
    confidence = support(labels, scores)
    assert np.array_equal(confidence > 0, labels > 0)
    assert confidence[100, 50] == confidence[14, 50] == 255
    assert max(confidence[100, 200], confidence[100, 320]) < 160
