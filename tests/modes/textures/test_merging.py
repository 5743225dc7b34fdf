import numpy as np
import pytest

from segtool.data.features import Cells
from segtool.modes.textures.calibration import calibration
from segtool.modes.textures.merging import Merger
from segtool.modes.textures.summaries import AXES
from tests.modes.textures.test_summaries import summarised
from tests.reference import merging as literal
from tests.reference.features import drawn_cells
from tests.reference.refine import patchwork
from tests.reference.sites import same_partition


def merged(cells, labels, colours=1):
    return Merger(summarised(cells, labels), colours, calibration().exponents).tree()


@pytest.mark.parametrize(("classes", "colours"), [(2, 1), (7, 0), (7, 3), (7, 8), (AXES + 2, 3)])
def test_merging_agrees_with_measuring_every_pair_anew_at_each_step(classes, colours):
    labels = patchwork(colours, (20, 25), classes)
    cells = drawn_cells(colours, labels, channels=8)
    found = merged(cells, labels, colours)
    prices, cues, groups = zip(
        *reversed(list(literal.merges(cells, labels, colours, calibration().exponents))), strict=True
    )
    assert found.prices == pytest.approx(prices, abs=0.02)
    assert found.cues == pytest.approx(np.array(cues), abs=0.01)
    for k, (level, expected) in enumerate(zip(found.ancestors, (*groups, range(classes)), strict=True), 1):
        assert same_partition(level, expected) and set(level) == set(range(k))


@pytest.mark.parametrize("seed", range(3))
def test_the_pieces_of_a_texture_join_before_two_textures_do_even_if_they_do_not_touch(seed):
    pieces = patchwork(seed, (48, 60), 12)
    textures = np.uint8(np.r_[0, np.arange(12) % 3 + 1])
    assert same_partition(merged(drawn_cells(seed, textures[pieces], channels=8), pieces).ancestors[2], textures[1:])


@pytest.mark.parametrize("looks", [1, 2, 3])
def test_classes_that_look_the_same_are_never_parted(looks):
    pieces, kinds = patchwork(0, (14, 17), 6, hole=False), np.arange(6) % looks
    frequencies = np.float32([[kinds[pieces - 1] == kind for kind in range(3)]] * 2)
    found = merged(Cells(frequencies, np.ones(pieces.shape, "f4"), 8), pieces)
    assert (len(found.ancestors), len(found.cues)) == (looks, looks - 1)
    assert same_partition(found.ancestors[-1], kinds)


def test_merging_in_stages_gives_the_same_tree():
    labels = patchwork(0, (20, 25), 9)
    cells = drawn_cells(0, labels, channels=8)
    whole, merger = merged(cells, labels), Merger(summarised(cells, labels), 1, calibration().exponents)
    for left in (20, 7, 3):
        assert same_partition(merger.merge_until(left), whole.ancestors[min(left, 9) - 1])
    assert np.array_equal(merger.tree().cues, whole.cues)


def test_one_class_has_no_merges():
    labels = np.ones((1, 1), np.uint8)
    found = merged(drawn_cells(0, labels), labels)
    assert (found.ancestors.tolist(), found.cues.size) == ([[0]], 0)
