from dataclasses import replace

import cv2
import numpy as np
import pytest

import segtool
from benchmarks.mosaics import SAMPLE_PLATES, compose, load_plates
from benchmarks.painting import paint
from segtool.modes import load_model
from segtool.modes.guided import description
from segtool.storage.model_file import save_model


def blobs(seed, shape, sigma, classes):
    field = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=shape), None, sigma)
    return 1 + np.digitize(field, np.quantile(field, np.arange(1, classes) / classes)).astype(np.uint8)


def tones(seed=0, shape=(150, 210)):
    """Dark and bright particles that touch, in a grey matrix."""
    truth = np.maximum(1, np.maximum(2 * (blobs(seed, shape, 4, 4) == 1), 3 * (blobs(seed + 9, shape, 4, 4) == 1)))
    image = cv2.GaussianBlur(np.float32([0, 120, 60, 180])[truth], None, 0.8)
    return np.uint8(image + np.random.default_rng(seed).normal(0, 5, shape)), truth.astype(np.uint8)


def land(seed=0, shape=(150, 210)):
    """Classes of mottled colours, in regions of some tens of pixels."""
    truth, rng = blobs(seed, shape, 14, 3), np.random.default_rng(seed)
    mottle = cv2.GaussianBlur(rng.normal(0, 70, (*shape, 3)), None, 2)
    return np.uint8(np.array([[0, 0, 0], [70, 130, 70], [150, 120, 90], [80, 90, 160]])[truth] + mottle), truth


def textures(seed=0, shape=(250, 310)):
    mosaic = compose(load_plates(SAMPLE_PLATES), seed, 3, shape, 3, 0)
    return mosaic.image, 1 + np.unique(mosaic.truth, return_inverse=True)[1].reshape(shape).astype(np.uint8)


def grain(result):
    parameters = result.model._model.parameters
    return tones if parameters.tones else textures if parameters.looks.refit.borders else land


KINDS = pytest.mark.parametrize("kind", [tones, land, textures])


@pytest.mark.parametrize(("kind", "count", "most_wrong"), [(tones, 4, 0.03), (land, 4, 0.04), (textures, 1, 0.03)])
def test_the_strokes_choose_the_grain(kind, count, most_wrong):
    image, truth = kind()
    result = segtool.segment_guided(image, paint(truth, count, 0))
    assert grain(result) is kind and np.mean(result.labels != truth) < most_wrong
    assert result.confidence[result.labels != truth].mean() < result.confidence.mean()


def test_lines_one_pixel_wide_are_found_on_a_ground_of_two_tones():
    image, strokes = np.full((90, 120), 60, np.uint8), np.zeros((90, 120), np.uint8)
    image[:, 60:] = 220
    image[5::10] = 140
    strokes[15, 10:110], strokes[30, 5:50], strokes[30, 70:110] = 2, 1, 1
    strokes[60, 5:50], strokes[60, 70:110] = 1, 1
    assert np.array_equal(segtool.segment_guided(image, strokes).labels, 1 + (image == 140))


@KINDS
def test_tiles_give_the_labels_of_the_whole(kind):
    image, truth = kind(1, (610, 700))
    mask = np.ones(truth.shape, bool)
    mask[300:380, 330:400] = False
    whole, tiled = (
        segtool.segment_guided(image, paint(truth, 4, 0), mask=mask, config={"tiling": {"size": size}})
        for size in (1536, 352)
    )
    assert grain(whole) is kind
    assert np.array_equal(whole.labels, tiled.labels) and np.array_equal(whole.labels > 0, mask)
    assert np.abs(whole.confidence - tiled.confidence).max() < 1.5 / 255


@KINDS
def test_a_saved_model_labels_a_new_image_as_the_fitted_one_does(kind, tmp_path):
    (image, truth), (other, _) = kind(), kind(1)
    model = segtool.segment_guided(image, paint(truth, 4, 0)).model
    model.save(tmp_path / "model.npz")
    assert np.array_equal(segtool.load_model(tmp_path / "model.npz").apply(other).labels, model.apply(other).labels)


def test_a_model_whose_arrays_do_not_fit_is_refused(tmp_path):
    image, truth = land()
    model = segtool.segment_guided(image, paint(truth, 4, 0)).model._model
    looks = model.parameters.looks
    looks = replace(looks, experts=replace(looks.experts, exemplars=looks.experts.exemplars[1:]))
    save_model(replace(model, parameters=replace(model.parameters, looks=looks)), tmp_path / "model.npz")
    with pytest.raises(segtool.ModelError, match=r"experts\.exemplars"):
        load_model(tmp_path / "model.npz")


def test_more_strokes_reuse_the_features(monkeypatch):
    image, truth = land()
    guide = segtool.Guide(image)
    guide.segment(paint(truth, 2, 0))
    monkeypatch.setattr(description, "filtered", None)
    assert np.mean(guide.segment(paint(truth, 4, 0)).labels != truth) < 0.04


def test_classes_that_look_alike_are_reported_as_confused():
    image, truth = land()
    strokes = paint(truth, 8, 0)
    pieces = cv2.connectedComponents((strokes == 3).view(np.uint8))[1]
    strokes[pieces % 2 == 1] = 4
    confusions = segtool.segment_guided(image, strokes).model._model.confusions
    assert np.allclose(confusions.sum(1), 1) and np.diag(confusions)[:2].min() > 0.9
    assert confusions[2, 3] + confusions[3, 2] > 0.5


def test_position_parts_like_objects_in_the_painted_image_alone():
    (image, _), (other, _), strokes = land(0, (150, 416)), land(1, (150, 416)), np.zeros((150, 416), np.uint8)
    strokes[10::25, 20:190], strokes[10::25, 228:398] = 1, 2
    result = segtool.segment_guided(image, strokes)
    halves = 1 + (np.arange(416) >= 208)
    assert np.mean(result.labels == halves) > 0.9 and np.mean(result.model.apply(other).labels == halves) < 0.7


def test_a_class_that_is_painted_only_outside_the_mask_is_noted():
    image, truth = land()
    result = segtool.segment_guided(image, paint(truth, 4, 0), mask=truth != 2)
    assert set(np.unique(result.labels)) == {0, 1, 3} and "no data" in result.notes[0]
    with pytest.raises(segtool.InputError, match="fewer than two classes"):
        segtool.segment_guided(image, paint(truth, 4, 0), mask=truth == 2)


@pytest.mark.parametrize("seed", range(24))
def test_any_image_and_strokes_give_whole_labels(seed):
    rng = np.random.default_rng(seed)
    shape, bands = rng.choice([2, 5, 17, 40, 70], 2), rng.choice([1, 2, 3, 5, 12])
    image = rng.normal(0, rng.choice([0, 1e-3, 1e4]), (1, *shape, bands)).astype(np.float32)
    strokes = (
        rng.integers(1, rng.choice([3, 40]), (shape[0], 1)) * (rng.random(shape) < rng.choice([0, 0.1, 1]))
    ).astype("u1")
    mask = rng.random(shape) < rng.choice([0.5, 1])
    strokes[0], strokes[-1], mask[:, 0] = 1, 2, True
    result = segtool.segment_guided(image, strokes, mask=mask)
    labels, held = result.labels.reshape(shape), mask & (strokes > 0)
    assert np.array_equal(labels > 0, mask) and np.array_equal(labels[held], strokes[held])
    assert np.isin(labels[mask], strokes[held]).all() and np.array_equal(result.confidence.reshape(shape) > 0, mask)
