from itertools import product

import numpy as np
import pytest

from segtool.features.gabor import gabor_magnitudes, gabor_names
from segtool.settings.features import FeatureSettings
from tests.reference.features import gabor_magnitude


@pytest.mark.parametrize("orientations", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("shape", [(40, 48), (37, 51)])
def test_the_separable_bank_equals_complex_filters_in_two_dimensions(orientations, shape):
    light, wavelengths = np.random.default_rng(0).random(shape, "f4"), (2.5, 10.0, 4.0, 5.0)
    planes = list(gabor_magnitudes(light, FeatureSettings(wavelengths=wavelengths, orientations=orientations)))
    for plane, (wavelength, turn) in zip(planes, product(wavelengths, range(orientations)), strict=True):
        assert np.allclose(plane, gabor_magnitude(light, wavelength, np.pi * turn / orientations), atol=1e-6)


@pytest.mark.parametrize("wavelength", [3, 6, 12])
@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_a_grating_excites_most_the_channel_that_is_named_for_it(wavelength, degrees):
    settings, (y, x), angle = FeatureSettings(wavelengths=(3, 6, 12)), np.indices((96, 96)), np.radians(degrees)
    grating = np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength).astype("f4")
    strongest = np.argmax([np.median(plane) for plane in gabor_magnitudes(grating, settings)])
    assert gabor_names(settings)[strongest] == f"gabor {wavelength} px {degrees}°"


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (30, 31)])
def test_flat_grey_of_any_size_gives_nothing(shape):
    planes = list(gabor_magnitudes(np.full(shape, 0.8, "f4"), FeatureSettings(orientations=6)))
    assert max(plane.max() for plane in planes) < 1e-6
