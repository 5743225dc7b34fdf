import numpy as np

from segtool.modes.guided.exemplars import MOST, held_out_groups, painted_cells, thinned


def test_a_dot_among_broad_strokes_is_an_exemplar():
    strokes = np.zeros((400, 400), np.uint8)
    strokes[:190], strokes[200:390], strokes[398, 7], strokes[398, 99] = 1, 2, 1, 3
    painted = painted_cells(strokes)
    kept = painted[thinned(painted)]
    assert np.array_equal(strokes[kept.rows, kept.cols], kept.classes + 1)
    assert sorted(kept.cols[kept.rows == 398]) == [7, 99] and len(kept.rows) < 250


def test_countless_strokes_give_few_exemplars_of_every_class():
    strokes = np.zeros((800, 800), np.uint8)
    strokes[::8, ::8], strokes[4, 4] = 1, 2
    painted = painted_cells(strokes)
    classes = painted.classes[thinned(painted)]
    assert 0.9 * MOST <= len(classes) <= MOST + 2 and set(classes) == {0, 1}


def test_whole_strokes_are_left_out_unless_a_class_has_few():
    strokes = np.zeros((64, 64), np.uint8)
    strokes[[0, 16, 32], :36], strokes[48, :36] = 1, 2
    assert np.diff(held_out_groups(painted_cells(strokes))).tolist() == [9, 9, 9, 3, 3, 3]
