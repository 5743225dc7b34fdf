"""The score of the real scenes."""

import numpy as np
import pytest

from benchmarks.rows import Row
from benchmarks.scenes import agreement


def test_unlabelled_pixels_do_not_count_and_a_missed_class_scores_nothing():
    truth = np.array([[0, 0, 7, 7, 7, 7, 9, 9, 3, 3]])
    labels = np.array([[3, 3, 2, 2, 2, 1, 1, 1, 1, 2]])
    result = agreement(labels, truth)
    assert result.iou == pytest.approx(100 * (3 / 5 + 2 / 4 + 0) / 3)
    assert result.share_error == pytest.approx(100 * (0 + 2 + 2) / 8 / 3)
    assert not result.k_right


@pytest.mark.parametrize("peer", ["otsu", "colour"])
def test_the_plain_peers_find_plain_tones(peer):
    if peer == "otsu":
        pytest.importorskip("skimage")
    truth = np.repeat([[1, 2, 3]], 40, axis=1).repeat(60, axis=0)
    image = np.random.default_rng(0).normal(60 * truth, 3).astype(np.uint8)
    assert agreement(Row.parse(peer).labels(image, 3), truth).iou > 97
