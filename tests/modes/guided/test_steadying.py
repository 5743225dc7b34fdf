import numpy as np

import segtool
from benchmarks.painting import paint
from segtool.modes.guided.exemplars import Painted
from segtool.modes.guided.experts import LOCAL
from segtool.modes.guided.ridge import CHUNK, fit_ridge, predict
from segtool.modes.guided.steadying import steady_metric
from tests.modes.guided.test_mode import land
from tests.reference import guided as reference

IMAGES, CLASSES = np.repeat([0, 1], 20), np.tile([0, 1], 20)
PAINTED = Painted(IMAGES, IMAGES, IMAGES, CLASSES, np.arange(40), np.ones(40, np.float32))


def test_what_differs_between_images_shrinks_most_and_what_parts_the_classes_least():
    exemplars = np.float32([CLASSES, np.arange(40) // 2 % 2, IMAGES])
    metric = steady_metric(exemplars, PAINTED)
    by_class, by_cell, by_image = np.linalg.norm(metric, axis=0)
    assert by_class > 1.2 * by_cell > 1.2**2 * by_image
    assert np.isclose((metric @ exemplars).var(1).sum(), exemplars.var(1).sum())


def test_exemplars_that_are_all_alike_leave_distances_as_they_are():
    assert np.allclose(steady_metric(np.ones((3, 40), np.float32), PAINTED), np.eye(3))


def test_the_ridge_predicts_under_a_metric_as_its_twin_does():
    rng = np.random.default_rng(0)
    exemplars, targets, metric, points = (
        rng.random(shape, np.float32) for shape in ((5, 30), (30, 3), (5, 5), (5, 1, CHUNK + 9))
    )
    ridges = np.full(30, 0.3, np.float32)
    coefficients, _ = fit_ridge(metric @ exemplars, targets, ridges, np.array([0, 30]), 0.8)
    expected = reference.ridge_prediction(metric @ exemplars, targets, ridges, metric @ points[:, 0], 0.8)
    assert np.allclose(predict(exemplars, coefficients, [points], 0.8, metric)[:, 0].T, expected, atol=1e-4)


def test_a_model_of_several_images_labels_another_alike_when_saved_and_in_tiles(tmp_path):
    images, truths = zip(land(0), land(1), strict=True)
    model = segtool.fit(list(images), strokes=[paint(truth, 4, 0) for truth in truths])
    unpainted, painted = model._model.parameters.looks.experts.trust[:, len(LOCAL) :].sum(1)
    assert unpainted > 0.3 and painted == 0
    model.save(tmp_path / "model.npz")
    image, truth = land(2, (610, 700))
    whole = model.apply(image).labels
    tiled = segtool.load_model(tmp_path / "model.npz").apply(image, config={"tiling": {"size": 352}}).labels
    assert np.array_equal(whole, tiled) and np.mean(whole != truth) < 0.05
