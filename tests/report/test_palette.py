import numpy as np
import pytest
from scipy.spatial.distance import pdist
from skimage.color import rgb2lab

from segtool.report.palette import VISIONS, class_colours, hex_colours

# Viénot, Brettel and Mollon's dichromats, and CIELAB: another model and another metric than those the palette uses.
TO_LMS = np.array([[17.8824, 43.5161, 4.11935], [3.45565, 27.1554, 3.86714], [0.0299566, 0.184309, 1.46709]])
SIMULATIONS = {
    "normal": np.eye(3),
    "protanopia": np.linalg.solve(TO_LMS, [[0, 2.02344, -2.52581], [0, 1, 0], [0, 0, 1]] @ TO_LMS),
    "deuteranopia": np.linalg.solve(TO_LMS, [[1, 0, 0], [0.494207, 0, 1.24827], [0, 0, 1]] @ TO_LMS),
    "tritanopia": np.array(VISIONS[3]),  # their model does not cover it
}


def least_difference(colours, vision):
    seen = np.clip((colours / 255) ** 2.2 @ SIMULATIONS[vision].T, 0, 1) ** (1 / 2.2)
    return pdist(rgb2lab(seen)).min()


@pytest.mark.parametrize("vision", SIMULATIONS)
@pytest.mark.parametrize(("k", "least"), [(3, 30), (8, 14), (16, 8), (24, 5)])
def test_classes_stay_apart_for_colour_blind_readers(vision, k, least):
    assert least_difference(class_colours(k), vision) > least  # about 2.3 is just noticeable


def test_the_simulation_confuses_red_and_green():
    colours = np.array([[200, 60, 40], [90, 140, 30]])
    assert least_difference(colours, "deuteranopia") < 10 < 60 < least_difference(colours, "normal")


def test_all_255_classes_and_no_data_have_their_own_colour():
    assert len(set(hex_colours(255))) == 256
    assert hex_colours(1) == ["#000000", "#0072b2"]


@pytest.mark.parametrize("k", [0, 1, 7, 8, 40])
def test_a_colour_does_not_depend_on_k(k):
    assert np.array_equal(class_colours(k), class_colours(255)[: k + 1])
