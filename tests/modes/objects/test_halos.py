import cv2
import numpy as np
import pytest

import segtool
from segtool.modes.objects.graph import measure_borders
from segtool.modes.objects.halos import join_halos
from tests.reference.scene import PALETTE, noisy
from tests.reference.sites import same_partition


@pytest.mark.parametrize(
    ("width", "tone", "expected"),
    [(4, 0.1, [0, 0, 1]), (4, 0.9, [0, 1, 1]), (2, 0.4, [0, 0, 1]), (8, 0.4, [0, 1, 2]), (2, -1, [0, 1, 2])],
)
def test_a_strip_between_two_tones_joins_one_only_if_it_could_be_their_blur(width, tone, expected):
    basins = np.repeat(np.int32([[0, 1, 2]]), [100, width, 100], axis=1).repeat(20, axis=0)
    borders = measure_borders(basins, np.ones(basins.shape, np.float32))
    areas = np.float32(np.bincount(basins.ravel()))
    assert same_partition(join_halos(np.int32([0, 1, 2]), np.float32([[0], [tone], [1]]), areas, borders)[0], expected)


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@pytest.mark.parametrize("blur", [0.1, 1, 2])
def test_soft_borders_make_no_class_and_a_small_disc_keeps_its_own(segment, blur):
    rows, cols = np.indices((300, 340))
    truth = np.where(np.hypot(rows - 70, cols - 80) < 16, 3, (cols > 171) * (1 + (rows > 0.8 * cols - 60)))
    result = segment(noisy(cv2.GaussianBlur(PALETTE[truth], None, blur), 3), mode="objects")
    assert result.k == 4
    assert segtool.score(result.labels, truth).mean_iou > 0.95


def test_the_sky_beside_an_aeroplane_is_no_class(shared_data):
    image = cv2.imread(str(shared_data / "bench/bsds/images/3096.jpg"), cv2.IMREAD_COLOR_RGB)
    for segment in (segtool.segment_pdc, segtool.segment_hier):
        labels, tones = segment(image, 3).labels, image.mean(2)
        for label in (1, 2, 3):
            assert np.mean(labels == label) > 0.02 or np.median(tones[labels == label]) < 0.7 * np.median(tones)
