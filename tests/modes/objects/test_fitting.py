from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

import segtool
from segtool.labelmaps.regions import find_regions
from tests.reference.scene import PALETTE, noisy, shapes
from tests.reference.sites import same_partition

CAT = Path(__file__).parents[3] / "sample_images/cat.jpg"
BY_REGIONS = {"mode": "objects"}
both_methods = pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])


def wrong_pixels(labels, truth):
    return segtool.score(labels, truth).error * truth.size


@both_methods
@pytest.mark.parametrize("k", ["auto", 2, 3])
@pytest.mark.parametrize("radius", [6, 50])
def test_a_disc_on_a_plain_ground_is_exact(segment, k, radius):
    disc = np.uint8(np.hypot(*np.ogrid[-70:81, -90:111]) < radius)
    assert same_partition(segment(PALETTE[disc], k=k).labels.ravel(), disc.ravel())


@both_methods
def test_noisy_shapes_get_their_classes_and_borders_to_the_pixel(segment):
    truth = shapes()
    placed = segment(noisy(PALETTE[truth]), k=4, config=BY_REGIONS)
    blocky = segment(noisy(PALETTE[truth]), k=4, config=BY_REGIONS | {"refine": {"borders": False}})
    assert wrong_pixels(placed.labels, truth) < 20 < 100 < wrong_pixels(blocky.labels, truth)


@both_methods
@pytest.mark.parametrize("noise", [0, 2])
def test_a_flat_image_has_one_class(segment, noise):
    assert (segment(noisy(np.full((150, 201, 3), 240), noise), config=BY_REGIONS).labels == 1).all()


@both_methods
@pytest.mark.parametrize("k", [1, 3, 24])
def test_a_photograph_gets_exactly_k_classes_and_no_specks(segment, k):
    labels = segment(CAT, k=k).labels
    assert np.unique(labels).tolist() == list(range(1, k + 1))
    assert find_regions([labels]).sizes.min() >= 16


def test_a_photograph_can_have_255_classes():
    assert len(np.unique(segtool.segment_pdc(CAT, k=255).labels)) == 255


def test_the_levels_of_a_photograph_are_strictly_nested():
    result = segtool.segment_hier(CAT, k=5)
    levels = [result.level(k).astype(int) for k in range(1, 25)]
    assert np.array_equal(levels[4], result.labels)
    for k, (coarse, fine) in enumerate(pairwise(levels), 2):
        assert len(np.unique(fine)) == len(np.unique(256 * coarse + fine)) == k


@both_methods
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 7, 1), (3, 300, 5), (97, 99, 2)])
def test_any_size_and_bands_are_labelled_wherever_they_are_valid(segment, shape):
    rng = np.random.default_rng(0)
    valid = rng.random(shape[:2]) > 0.5
    valid[-1, -1] = True
    labels = segment(rng.integers(0, 256, shape, np.uint8), k=3, mask=valid, config=BY_REGIONS).labels
    assert np.array_equal(labels > 0, valid)


@both_methods
def test_masked_pixels_change_nothing(segment):
    pixels, valid = noisy(PALETTE[shapes()]), np.indices((151, 201)).sum(0) > 90
    spoilt = np.where(valid[..., None], pixels, noisy(pixels, 200))
    assert np.array_equal(*(segment(each, mask=valid, config=BY_REGIONS).labels for each in (pixels, spoilt)))


@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_a_shared_model_gives_each_colour_one_id_in_every_image(method):
    truth = shapes()
    first, second, unseen = truth * (truth != 3), (truth * (truth != 2)).T, truth[::-1]
    model = segtool.fit([noisy(PALETTE[first]), noisy(PALETTE[second])], k=4, method=method, config=BY_REGIONS)
    truths = (first, second, unseen)
    labels = np.concatenate([model.apply(noisy(PALETTE[each], seed=1)).labels.ravel() for each in truths])
    assert wrong_pixels(labels[None], np.concatenate([each.ravel() for each in truths])[None]) < 60


@pytest.mark.parametrize("name", ["cat.jpg", "coffee.jpg", "rocket.jpg"])
def test_the_chosen_k_is_the_first_rank_of_validate(name):
    path = CAT.with_name(name)
    ranked = segtool.validate(path, config=BY_REGIONS)
    assert ranked.stable[0].k == ranked.k == segtool.segment_hier(path, config=BY_REGIONS).k


@both_methods
def test_a_photograph_in_a_large_masked_frame_is_segmented_as_if_it_were_alone(segment):
    picture, place = cv2.imread(str(CAT), cv2.IMREAD_COLOR_RGB)[:250, :300], np.s_[1501:1751, 333:633]
    frame, valid = np.zeros((2100, 2100, 3), np.uint8), np.zeros((2100, 2100), bool)
    frame[place], valid[place] = picture, True
    result = segment(frame, 3, mask=valid, config=BY_REGIONS)
    assert result.scale == 1
    assert np.array_equal(result.labels > 0, valid)
    assert np.mean(result.labels[place] == segment(picture, 3, config=BY_REGIONS).labels) > 0.95
