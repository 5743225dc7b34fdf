from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import ndimage

import segtool
from benchmarks.mosaics import compose, load_plates, with_variants
from segtool.settings.root import Settings

MOSAIC = compose(load_plates(), 4, 3, (370, 421))
LATTICE = {"mode": "textures"}
STAGES = ("refine.prior", "refine.merge", "refine.borders")
ROWS, COLS = np.indices(MOSAIC.truth.shape)
VALID = (ROWS + COLS > 90) & (np.hypot(ROWS - 150, COLS - 170) > 40)
both_methods = pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])


@cache
def without(segment, *stages):
    return segment(MOSAIC.image, 3, config=LATTICE | dict.fromkeys(stages, False))


def error(result):
    return segtool.score(result, MOSAIC.truth).error


def assert_strictly_nested(result, depth):
    levels = [result.level(k).astype(int) for k in range(1, depth + 1)]
    assert np.array_equal(levels[result.k - 1], result.labels)
    for k, (coarse, fine) in enumerate(pairwise(levels), 2):
        assert len(np.unique(fine[fine > 0])) == len(np.unique((256 * coarse + fine)[coarse > 0])) == k


@both_methods
@pytest.mark.parametrize("k", [1, 2, 7, 24, 60])
def test_a_mosaic_gets_exactly_k_classes(segment, k):
    result = segment(MOSAIC.image, k, config=LATTICE)
    assert np.unique(result.labels).tolist() == list(range(1, k + 1))
    assert (result.k, result.notes) == (k, ())


@both_methods
def test_the_number_of_textures_is_found(segment):
    result = segment(MOSAIC.image)
    assert result.k == 3 and 3 not in result.runners_up
    assert error(result) < 0.05


@both_methods
@pytest.mark.parametrize("k", ["auto", 4])
@pytest.mark.parametrize("colour", [0, 255, (200, 30, 90)])
def test_a_flat_image_has_one_class_and_a_note_if_more_were_asked_for(segment, k, colour):
    result = segment(np.full((90, 131, np.size(colour)), colour, np.uint8), k, config=LATTICE)
    assert result.k == 1 and (result.labels == 1).all()
    assert bool(result.notes) == (k == 4)


@both_methods
def test_even_noise_has_one_class(segment):
    assert segment(np.random.default_rng(0).integers(0, 256, (256, 256), np.uint8)).k == 1


@pytest.mark.parametrize("on", list(product([True, False], repeat=3)))
def test_levels_are_strictly_nested_whichever_stages_are_on(on):
    config = LATTICE | dict(zip(STAGES, on, strict=True))
    assert_strictly_nested(segtool.segment_hier(MOSAIC.image, 3, max_k=12, mask=VALID, config=config), 12)


@pytest.mark.parametrize("shape", [(12, 200), (30, 200), (64, 64)])
def test_levels_keep_the_classes_that_placing_borders_would_wipe_out(shape):
    result = segtool.segment_hier(MOSAIC.image[: shape[0], : shape[1]], 30, config=LATTICE)
    assert_strictly_nested(result, result.k)


@both_methods
def test_masked_pixels_change_nothing(segment):
    noise = np.random.default_rng(0).integers(0, 256, VALID.shape, np.uint8)
    first, *others = (segment(np.where(VALID, MOSAIC.image, fill), mask=VALID) for fill in (0, 255, noise))
    assert np.array_equal(first.labels > 0, VALID)
    for other in others:
        assert np.array_equal(first.labels, other.labels) and np.array_equal(first.confidence, other.confidence)


@both_methods
@pytest.mark.parametrize("k", ["auto", 3])
def test_the_edge_of_a_mask_makes_no_class(segment, k):
    result = segment(MOSAIC.image * VALID, k, mask=VALID)
    rim = VALID & (ndimage.distance_transform_edt(VALID) <= 8)
    assert result.k == 3
    assert segtool.score(result.labels * rim, MOSAIC.truth).error < 0.1


@both_methods
@pytest.mark.parametrize("stage", STAGES)
def test_each_stage_can_be_switched_off(segment, stage):
    labels = without(segment, stage).labels
    assert np.unique(labels).tolist() == [1, 2, 3]
    assert not np.array_equal(labels, without(segment).labels)


@both_methods
def test_the_stages_together_halve_the_solvers_error(segment):
    assert error(without(segment)) < error(without(segment, *STAGES)) / 2


@both_methods
def test_without_borders_labels_follow_the_lattice(segment):
    labels, spacing = without(segment, "refine.borders").labels, Settings().sites.spacing
    assert np.array_equal(labels, labels[ROWS - ROWS % spacing, COLS - COLS % spacing])


@both_methods
def test_wrong_pixels_have_a_lower_confidence(segment):
    result = without(segment)
    textures = np.uint8([0] + [np.bincount(MOSAIC.truth[result.labels == label]).argmax() for label in (1, 2, 3)])
    wrong = textures[result.labels] != MOSAIC.truth
    assert np.median(result.confidence[wrong]) < np.quantile(result.confidence[~wrong], 0.2)


@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_a_model_applied_to_its_own_image_agrees_with_segmenting_it(method):
    applied = segtool.fit(MOSAIC.image, 3, method=method).apply(MOSAIC.image)
    assert np.mean(applied.labels != without(getattr(segtool, f"segment_{method}")).labels) < 0.02


@both_methods
def test_the_seed_decides_nothing_in_an_image_of_ordinary_size(segment):
    assert np.array_equal(segment(MOSAIC.image, 9, seed=1).labels, segment(MOSAIC.image, 9, seed=2).labels)


def test_a_note_says_why_a_single_texture_was_not_split():
    result = segtool.segment_pdc(load_plates()[1])
    assert result.k == 1 and "give k" in result.notes[0]


@both_methods
def test_the_error_on_drawn_mosaics_stays_near_its_present_value(segment):
    plates = with_variants(load_plates(), 6)
    mosaics = [compose(plates, seed, 3 + seed % 4, (320, 384)) for seed in range(500, 508)]
    errors = [segtool.score(segment(each.image, int(each.truth.max())), each.truth).error for each in mosaics]
    assert np.mean(errors) < 0.045  # now 0.03; one more wrong merge would add about 0.02
