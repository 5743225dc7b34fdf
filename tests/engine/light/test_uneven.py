import numpy as np
import pytest

import segtool
from benchmarks.light import CHANGES, smooth_gain
from segtool.data.raster import Window
from segtool.data.windows import read_all
from segtool.features.shading import correction
from segtool.storage import survey
from tests.engine.light.scenes import as_bytes, error, lit, objects, phases, shares, smooth_field, strokes, textures

SEEDS = range(4)


def leftover(image, gain, mask=None):
    """The σ of the log gain that evening leaves."""
    shading = lit(as_bytes(image * gain), mask).lighting.shading
    return np.log(gain * correction(shading, *np.ogrid[: len(gain), : gain.shape[1]]))[
        ... if mask is None else mask
    ].std()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("make", "limit"), [(phases, 0.012), (textures, 0.04)])
def test_a_smooth_gain_is_found(make, limit, seed):
    image = make(seed)[0]
    assert lit(image).lighting.shading is None
    assert leftover(image, smooth_gain(image.shape, np.random.default_rng(seed))) < limit


def test_a_phase_that_gathers_on_one_side_is_not_taken_for_light():
    field = smooth_field(0, 2.5) + np.linspace(-0.8, 0.8, 256)
    image = as_bytes(np.where(field > 0, 170, 80) + np.random.default_rng(0).normal(0, 4, field.shape))
    assert lit(image).lighting.shading is None
    assert leftover(image, smooth_gain(image.shape, np.random.default_rng(0))) < 0.015


@pytest.mark.parametrize("offset", [-700, -100, 20_000])
def test_uneven_light_is_evened_under_any_offset(offset):
    image, truth = phases(0)
    uneven = image * smooth_gain(image.shape, np.random.default_rng(0)) + offset
    assert error(segtool.segment_pdc(uneven, 3), truth) <= error(segtool.segment_pdc(image, 3), truth) + 0.015


def test_masked_pixels_do_not_count():
    image, mask = phases(0)[0], np.hypot(*np.ogrid[-128:128, -128:128]) < 110
    assert leftover(image * mask, smooth_gain(image.shape, np.random.default_rng(0)), mask) < 0.01


def test_an_image_too_large_to_survey_whole_is_evened_from_patches(monkeypatch):
    monkeypatch.setattr(survey, "MOST_PIXELS", 256**2)
    image = phases(0, side=700)[0]
    assert leftover(image, smooth_gain(image.shape, np.random.default_rng(0))) < 0.01


@pytest.mark.parametrize("height", [150, 0, 3000])
@pytest.mark.parametrize("noise", [0, 1, 4])
@pytest.mark.parametrize("kind", ["hills", "rough hills", "ramp", "dome"])
def test_a_height_map_survives(kind, noise, height):
    down, across = np.ogrid[-1:1:256j, -1:1:256j]
    hills = 15 * smooth_field(0, 25) + 30 * across
    field = {
        "hills": hills,
        "rough hills": hills + 5 * smooth_field(1, 8) + 2 * smooth_field(2, 3),
        "ramp": 30 * across + 10 * down,
        "dome": -30 * (down**2 + across**2),
    }[kind]
    assert lit(height + field + np.random.default_rng(0).normal(0, noise, field.shape)).lighting.shading is None


def test_a_pixel_is_the_same_in_any_tile_and_the_setting_turns_evening_off():
    image = as_bytes(textures(0)[0] * smooth_gain((256, 256), np.random.default_rng(0)))
    raster, window = lit(image), Window(37, 101, 90, 53)
    assert "evened" in raster.info.notes[0]
    assert np.array_equal(raster.read(window).pixels, read_all(raster).pixels[window.slices])
    assert np.array_equal(shares(image, even_light=False)[..., 0], image / 255)


@pytest.mark.parametrize(("mode", "make"), [("textures", textures), ("objects", objects), ("phases", phases)])
def test_no_change_of_light_moves_the_error(mode, make):
    check_changes(make, lambda image, truth: segtool.segment_pdc(image, 3, mode=mode))


@pytest.mark.parametrize("make", [textures, objects, phases])
def test_no_change_of_light_moves_the_error_of_painted_classes(make):
    check_changes(make, lambda image, truth: segtool.segment_guided(image, strokes(truth)))


def check_changes(make, segment):
    rng, moves = np.random.default_rng(0), {name: [] for name in CHANGES}
    for image, truth in map(make, SEEDS):
        plain = error(segment(image, truth), truth)
        assert plain < 0.1
        for name, change in CHANGES.items():
            moves[name].append(abs(error(segment(change(image, rng), truth), truth) - plain))
    means = {name: np.mean(each) for name, each in moves.items()}
    assert max(means.values()) <= 0.015, means
