import numpy as np
import pytest

from segtool.features.differences import difference_names, differences
from segtool.settings.features import FeatureSettings
from tests.reference import features as literal

ON = FeatureSettings(differences=True)


@pytest.mark.parametrize("shape", [(2, 2), (7, 9)])
def test_differences_are_those_of_each_pixel_and_its_neighbours(shape):
    light = np.random.default_rng(0).random(shape, "f4")
    planes = np.dstack(list(differences(light, ON)))
    assert planes.shape == (*shape, len(difference_names(ON)))
    for y, x in np.ndindex(shape):
        assert planes[y, x] == pytest.approx(literal.differences(light, y, x), abs=1e-6)


def test_a_single_pixel_differs_from_nothing():
    assert not np.any(list(differences(np.ones((1, 1), "f4"), ON)))


@pytest.mark.parametrize("settings", [FeatureSettings(differences=False), FeatureSettings(wavelengths=())])
def test_they_are_left_out_on_request_and_with_colour_alone(settings):
    assert not list(differences(np.ones((4, 4), "f4"), settings)) and not difference_names(settings)
