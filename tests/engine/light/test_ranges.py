import cv2
import numpy as np
import pytest

import segtool
from segtool.data.raster import Window
from segtool.data.windows import read_all
from segtool.engine import lit as lit_module
from tests.engine.light.scenes import bands, error, lit, shares, smooth_field, textures


def hot_pixel():
    image, truth = bands([0.01, 0.02, 0.03], 0.001)
    image[40, 50] = 5000
    return image.astype(np.float32), truth


def high_range():
    return bands([(0.5, 0.5, 0.4), (1.2, 1.2, 1.1), (1.8, 1.8, 1.7)], 0.02)


def dark_with_glint():
    image, truth = bands([(640, 760, 540), (720, 850, 620)], 8)
    image[3:6, 3:6] = 5000
    return image.astype(np.uint16), truth


def radar_power():
    power, truth = bands([0.002, 0.01, 1], 0)
    power = power * np.random.default_rng(0).gamma(4, 1 / 4, power.shape)
    power[90, 90] = 3000  # a corner reflector
    return power.astype(np.float32), truth


@pytest.mark.parametrize("make", [hot_pixel, high_range, dark_with_glint, radar_power])
def test_extreme_pixels_and_ranges_leave_the_classes_plain(make):
    image, truth = make()
    assert error(segtool.segment_pdc(image, int(truth.max()) + 1), truth) <= 0.02


def test_a_clean_8_bit_image_is_not_even_copied():
    image = textures(0)[0]
    tile = read_all(lit(image))
    assert np.shares_memory(tile.pixels, image) and tile.white == 255


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (1, -500), (1, 30_000), (1e-3, 1e9)])
def test_data_in_any_units_spans_much_of_the_range_whatever_a_few_pixels_hold(gain, offset):
    clean = bands([60, 120, 200], 5)[0] * gain + offset
    spoilt = clean.copy()
    spoilt[[5, 50, 150], [7, 70, 170]] = offset + gain * np.array([1e30, 1e7, -1e7])
    values, others = shares(clean), shares(spoilt)
    assert 0 <= values.min() < values.max() - 0.25 < 0.8
    assert np.median(np.abs(values - others)) < 0.005 and others.max() <= 2


def test_a_rare_bright_class_stays_brighter_than_all_else():
    image = bands([1000], 20)[0]
    image[:3, :4] = 9000
    values = shares(image.astype(np.uint16))
    assert values[:3, :4].min() > values[3:].max() + 0.5


def test_only_skewed_data_is_compressed():
    rng, cells = np.random.default_rng(0), cv2.GaussianBlur(1.0 * (smooth_field(0, 6) > 1.5), (0, 0), 1)
    images = {
        "radar": radar_power()[0],
        "radar of water and land": bands([1, 1, 100], 0)[0] * rng.gamma(3, 1, (192, 192)),
        "high range": bands([1, 4, 1000], 0)[0] * rng.normal(1, 0.05, (192, 192)),
        "cells on a dark ground": rng.normal(100 + 3000 * cells, 10),
        "counted photons": rng.poisson(10 + 3000 * cells),
    }
    assert [name for name, image in images.items() if lit(image).light.levels.knee] == list(images)[:3]


def test_bands_in_different_units_each_get_their_own_range():
    values = shares(bands([(200, 0.1), (3000, 0.6)], 0)[0] * np.random.default_rng(0).normal(1, 0.02, (192, 192, 2)))
    assert np.all(np.ptp(values, axis=(0, 1)) > 0.6)


def spectra():
    """Three materials that differ in 60 bands, beside 10 bands of strong noise."""
    waves = np.linspace(0, 1, 60)
    image, truth = bands([3000 + 200 * np.sin(turns * waves) for turns in (3, 7, 12)], 60, side=120)
    noise = np.random.default_rng(1).uniform(0, 9000, (120, 120, 10))
    return np.dstack([image, noise]).astype(np.uint16), truth


def test_many_bands_are_reduced_to_those_that_matter(tmp_path):
    image, truth = spectra()
    assert lit(image).info.bands == 2
    result = segtool.segment_pdc(image, 3)
    assert error(result, truth) <= 0.02
    result.model.save(tmp_path / "model.npz")
    model = segtool.load_model(tmp_path / "model.npz")
    assert np.mean(model.apply(image).labels != result.labels) <= 0.02
    with pytest.raises(segtool.ModelError, match=r"has 2 bands .* has 70 bands"):
        model.apply(image[..., :2])


def test_many_bands_are_read_in_bounded_parts(monkeypatch):
    raster, sizes = lit(spectra()[0]), []
    expected, read = read_all(raster).pixels, type(raster.source).read
    monkeypatch.setattr(lit_module, "SAMPLES_AT_ONCE", 70 * 32**2)
    monkeypatch.setattr(
        type(raster.source), "read", lambda self, part: sizes.append(part.rows * part.cols) or read(self, part)
    )
    np.testing.assert_allclose(raster.read(Window(0, 0, 120, 120)).pixels, expected, atol=1e-5)
    assert max(sizes) <= 32**2
