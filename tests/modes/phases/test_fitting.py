from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

import segtool
from benchmarks.phase_images import blobs, particles, phase_volume, strokes
from tests.test_any_array import check, images

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

pdc, hier = (partial(segment, mode="phases") for segment in (segtool.segment_pdc, segtool.segment_hier))
both_solvers = pytest.mark.parametrize("segment", [pdc, hier], ids=["pdc", "hier"])
ROWS, COLS = np.indices((192, 192))


def picture(truth, tones, blur=0.8, noise=8.0):
    """Show a truth whose ids start at 1."""
    clean = gaussian_filter(np.array(tones, float)[truth - 1], blur, axes=(0, 1))
    return np.clip(np.rint(np.random.default_rng(0).normal(clean, noise)), 0, 255).astype(np.uint8)


def layers(*shares, shape=blobs, size=5):
    """Return a truth in which each further phase covers a share of what was there."""
    rng, truth = np.random.default_rng(0), np.ones(ROWS.shape, np.uint8)
    for phase, share in enumerate(shares, 2):
        truth[shape(rng, len(truth), size, share)] = phase
    return truth


def wrong(result, truth):
    return (result.labels != truth).mean()


@both_solvers
@pytest.mark.parametrize(
    ("truth", "blur", "most"),
    [
        pytest.param(1 + (ROWS + 0.7 * COLS) // 12 % 2, 0.8, 0.005, id="lamellae"),
        pytest.param(layers(0.5, size=4), 0.8, 0.008, id="spinodal"),
        pytest.param(layers(0.12, shape=particles, size=3), 0.8, 0.005, id="particles"),
        pytest.param(layers(0.1, shape=strokes), 0.3, 0.002, id="print"),
        pytest.param(1 + COLS % 2, 0, 0, id="stripes of one pixel"),
    ],
)
def test_two_fine_phases_are_found_to_the_pixel(segment, truth, blur, most):
    result = segment(picture(truth.astype(np.uint8), [70, 190], blur))
    assert result.k == 2
    assert wrong(result, truth) <= most


@both_solvers
def test_a_blurred_edge_is_not_the_phase_between_its_tones(segment):
    truth = np.where(ROWS < 48, 2, 1 + 2 * (COLS // 16 % 2))
    result = segment(picture(truth, [60, 125, 190], blur=1.5, noise=5))
    assert result.k == 3
    assert np.array_equal(result.labels[56:], truth[56:])


@both_solvers
def test_borders_are_no_classes(segment):
    truth = 1 + (ROWS > 90) + 2 * (COLS > 100)
    result = segment(picture(truth, [(50, 60, 200), (200, 40, 40), (40, 160, 60), (220, 210, 60)], 1, noise=3))
    assert result.k == 4
    assert wrong(result, truth) < 0.001


@both_solvers
@pytest.mark.parametrize("k", ["auto", 3])
def test_a_small_distinct_class_survives(segment, k):
    truth = np.where(np.hypot(ROWS - 60, COLS - 50) < 6, 1, 2 + (COLS < 96))
    result = segment(picture(truth, [(255, 0, 0), (70, 90, 180), (60, 140, 60)], noise=3), k)
    assert (result.labels[truth == 1] == 1).mean() > 0.9
    assert wrong(result, truth) < 0.001


def test_sparse_cells_of_a_sampled_image_keep_their_number_and_area():
    rows, cols = np.indices((900, 900))
    cells = np.hypot(rows % 100 - 50, cols % 100 - 50) < 8
    labels = pdc(picture(1 + cells, [8, 160], noise=4), 2, config={"tiling.sample_pixels": 300_000}).labels
    assert cv2.connectedComponents((labels == 2).view(np.uint8))[0] - 1 == 81
    assert (labels == 2).mean() == pytest.approx(cells.mean(), rel=0.03)


@pytest.mark.parametrize("bands", [2, 5, 40])
def test_spectra_of_one_brightness_are_told_apart(bands):
    truth, ramp = layers(0.3, 0.2), np.linspace(-30, 30, bands)
    labels = pdc(picture(truth, [128 + ramp, 128 + 0 * ramp, 128 - ramp])).labels
    assert labels.max() == 3
    assert all(np.bincount(labels[truth == phase]).max() > 0.95 * np.sum(truth == phase) for phase in (1, 2, 3))
    assert len({np.bincount(labels[truth == phase]).argmax() for phase in (1, 2, 3)}) == 3


def test_the_planes_of_a_volume_give_its_fractions():
    volume, truth = phase_volume(0, planes=8)
    model = segtool.fit(list(volume), k=3, mode="phases")
    labels = np.array([model.apply(plane).labels for plane in volume])
    assert np.bincount(labels.ravel()) == pytest.approx(np.bincount(truth.ravel()), abs=0.005 * truth.size)


@both_solvers
def test_noise_alone_is_one_class(segment):
    assert segment(picture(np.ones_like(ROWS), [120])).k == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_varied_scene_without_flat_tones_gets_several_classes(seed):
    rng = np.random.default_rng(seed)
    field = gaussian_filter(rng.normal(size=(*ROWS.shape, 3)), (5, 5, 0))
    assert 3 <= pdc((128 + 15 * field / field.std() + rng.normal(0, 3, field.shape)).astype(np.uint8)).k <= 8


@both_solvers
def test_fewer_classes_than_phases_cut_through_no_phase(segment):
    truth = layers(0.3, 0.3)
    labels = segment(picture(truth, [60, 125, 190]), 2).labels
    for phase in (1, 2, 3):
        assert np.bincount(labels[truth == phase]).max() > 0.96 * np.sum(truth == phase)


def test_levels_nest_and_each_runs_from_dark_to_light():
    image = picture(layers(0.3, 0.2, 0.15), [110, 50, 200, 160])
    result = hier(image, max_k=7)
    assert result.k == result.stable_levels[0].k == 4
    assert np.array_equal(result.level(4), result.labels)
    for k in range(2, 8):
        coarse, fine = result.level(k - 1), result.level(k)
        assert len(np.unique(coarse.astype(int) * 256 + fine)) == k
        assert k > 4 or np.all(np.diff([image[fine == label].mean() for label in range(1, k + 1)]) > 0)


def test_confidence_falls_when_classes_are_not_apart():
    ramps = gaussian_filter(np.random.default_rng(0).normal(size=ROWS.shape), 4)
    apart, spread = pdc(picture(layers(0.4), [70, 190]), 2), pdc(ramps, 2)
    faint = pdc(picture(layers(0.4, size=2), [125, 131]), 2)
    assert apart.confidence.mean() > 0.95
    assert max(spread.confidence.mean(), faint.confidence.mean()) < 0.7


def test_hot_pixels_are_no_class():
    truth = layers(0.3, 0.2)
    image = picture(truth, [60, 125, 190]).astype(np.float32)
    image[::70, ::70] = 1e9
    assert wrong(pdc(image, 3, config={"input.white_level": 255}), truth) < 0.02


@both_solvers
@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(images(), st.sampled_from(["auto", 1, 2, 5, 30]), st.sampled_from([None, "paper-hier", {"tiling.size": 64}]))
def test_any_array_gets_valid_labels(segment, case, k, config):
    image, mask, valid = case
    if valid.any():
        result = segment(image, k, mask=mask, config=config)
        check(result, valid)
        assert k in ("auto", result.k) or (result.k < k and result.notes)
