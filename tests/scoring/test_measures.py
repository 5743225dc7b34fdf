import numpy as np
import pytest

from segtool.engine.scoring import Rules, score_pair
from segtool.errors import InputError
from segtool.scoring.measures import combine
from segtool.storage.label_files import read_truths
from tests.reference import scores as literal


@pytest.mark.parametrize("seed", range(25))
def test_each_measure_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(1, rng.integers(2, 6), (5, 6))
    truth = rng.integers(0, rng.integers(1, 5), (5, 6)) * 1000 - 1000
    score = score_pair(labels, truth, Rules())
    assert score.error == pytest.approx(literal.error(labels, truth))
    assert score.pri == pytest.approx(literal.rand(labels, truth))
    assert score.ari == pytest.approx(literal.adjusted_rand(labels, truth))
    assert score.voi == pytest.approx(literal.variation_of_information(labels, truth))
    assert score.covering == pytest.approx(literal.covering(labels, truth))


def test_an_unmatched_true_class_has_no_overlap():
    score = score_pair([[7, 7, 7, 7, 9, 9]], [[0, 0, 0, 5, 8, 8]], Rules())
    assert score.class_iou == {0: 0.75, 5: 0, 8: 1}
    assert (score.cs, score.cs_area) == pytest.approx((2 / 3, 5 / 6))


def test_a_single_pixel_agrees_perfectly():
    score = score_pair([[1]], [[0]], Rules())
    assert (score.error, score.ari, score.pri, score.voi, score.covering) == (0, 1, 1, 0, 1)


def test_label_zero_is_left_out_and_reported_unless_it_is_a_class():
    labels, truth = [[0, 1, 1, 2]], [[3, 3, 3, 4]]
    score = score_pair(labels, truth, Rules())
    assert (score.error, score.unlabelled, score.pixels) == (0, 0.25, 3)
    assert score_pair(labels, truth, Rules(zero_is_class=True)).error == 0.25


def test_an_ignored_truth_value_is_left_out():
    assert score_pair([[1, 1, 2, 2]], [[0, 255, 255, 1]], Rules(ignore=255)).error == 0
    with pytest.raises(InputError, match="no pixel is left"):
        score_pair([[1, 2]], [[5, 5]], Rules(ignore=5))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_regions_are_connected_by_corners_and_no_data_stays_out(dtype):
    labels = np.array([[1, 2, 2, 1], [2, 1, 2, 0]], dtype)
    score = score_pair(labels, [[1, 2, 2, 3], [2, 1, 2, 3]], Rules(regions=True))
    assert (score.classes, score.error, score.pixels) == (3, 0, 7)


def test_several_truths_are_averaged():
    labels = np.array([[1, 1, 2, 2]])
    assert score_pair(labels, [labels, np.ones_like(labels)], Rules()).error == 0.25


def test_the_published_bsds_scores_are_reproduced(shared_data):
    folder = shared_data / "metric-checks/bsds"
    images = [(read_truths(path), read_truths(folder / "groundTruth" / path.name)) for path in folder.glob("segs/*")]
    published = np.hstack([np.loadtxt(folder / name)[:, 1:] for name in ("eval_cover_th.txt", "eval_RI_VOI_thr.txt")])
    totals = [combine([score_pair(maps[row], truths, Rules()) for maps, truths in images]) for row in range(5)]
    np.testing.assert_allclose([(total.covering, total.pri, total.voi) for total in totals], published, rtol=5e-6)


def test_the_published_outex_scores_are_reproduced(shared_data):
    folder = shared_data / "metric-checks/outex"
    total = combine([score_pair(path, folder / "gt.png", Rules()) for path in folder.glob("seg*.png")])
    assert (1 - total.error, total.cs, total.cs_area) == pytest.approx((0.892388, 0.806, 0.773), abs=5e-4)
