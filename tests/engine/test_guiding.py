from dataclasses import dataclass

import numpy as np

import segtool
from segtool.data.raster import RasterInfo, Window
from segtool.engine import guiding
from segtool.engine.guiding import BLOCK, draw_painted
from segtool.modes.guided import fitting
from tests.modes.guided.test_mode import land


@dataclass
class Squares:
    """Strokes that are squares of 3 × 3 pixels, by their corners; and a class for all else."""

    corners: dict
    ground: int = 0

    def read(self, window: Window):
        inside = {
            (row - window.top, col - window.left): label
            for (row, col), label in self.corners.items()
            if 0 <= row - window.top < window.rows and 0 <= col - window.left < window.cols
        }
        if not inside and not self.ground:
            return None
        painted = np.full((window.rows, window.cols), self.ground, np.uint8)
        for (row, col), label in inside.items():
            painted[row : row + 3, col : col + 3] = label
        return painted


def drawn(side, strokes):
    infos = [RasterInfo("huge", side, side, 1, False, 255)] * len(strokes)
    return draw_painted(infos, strokes, None, np.random.default_rng(0))


def test_strokes_anywhere_on_a_huge_raster_are_each_sampled_once():
    rng = np.random.default_rng(0)
    corners = {tuple(corner.tolist()): int(rng.integers(1, 4)) for corner in 8 * rng.integers(5000, size=(60, 2))}
    corners |= {(1020, 1020): 1, (1028, 1028): 2}  # in the margins of each other's tiles
    sample = drawn(40_000, [Squares(corners)])
    found = [
        ((row + place.window.top, col + place.window.left), strokes[row, col])
        for place, strokes in zip(sample.places, sample.strokes, strict=True)
        for row, col in np.argwhere(strokes).tolist()
    ]
    assert len(found) == 9 * len(corners) and corners.items() <= dict(found).items()


def test_images_that_are_painted_all_over_give_a_bounded_sample_with_the_rare_class(monkeypatch):
    monkeypatch.setattr(guiding, "MOST_BLOCKS", 12)
    sample = drawn(3000, [Squares({}, 1), Squares({(2900, 8): 2}, 1)])
    assert sum(np.count_nonzero(strokes) for strokes in sample.strokes) <= 12 * BLOCK**2
    assert any((strokes == 2).any() for strokes in sample.strokes) and {place.image for place in sample.places} == {
        0,
        1,
    }


def test_images_beyond_those_that_are_held_in_memory_teach_their_classes(monkeypatch):
    monkeypatch.setattr(fitting, "SURVEY_PIXELS", 70_000)
    images, truths = zip(*(land(seed) for seed in range(4)), strict=True)
    strokes = [truths[0] * (truths[0] == 1), truths[1] * (truths[1] == 2), truths[2] * (truths[2] == 3)]
    model = segtool.fit(list(images[:3]), strokes=strokes)
    assert np.mean(model.apply(images[3]).labels != truths[3]) < 0.06


def test_a_class_that_lies_beyond_the_surveyed_images_is_not_held_back(monkeypatch):
    monkeypatch.setattr(fitting, "SURVEY_PIXELS", 1)
    (first, one), (second, other) = land(0), land(1)
    first = np.where((one == 3)[..., None], first[one == 1][0], first)
    second = np.where((other == 1)[..., None], second[other == 2][0], second)
    looks = segtool.fit([first, second], strokes=[one * (one < 3), other * (other > 1)])._model.parameters.looks
    assert np.ptp(looks.favour) == 0 and not looks.refit.cells.table.any()


def test_examples_that_differ_only_in_brightness_keep_their_difference():
    rng = np.random.default_rng(0)
    dark, pale, left, right = (np.uint8(rng.normal(mean, 18, (96, 96)).clip(0)) for mean in (90, 130, 90, 130))
    labels = segtool.segment_guided(np.hstack([left, right]), examples={"dark": dark, "pale": pale}).labels
    assert np.mean(labels != 1 + (np.arange(192) >= 96)) < 0.03
