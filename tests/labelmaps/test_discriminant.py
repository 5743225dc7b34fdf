import numpy as np
import pytest
from scipy import stats

from segtool.data.features import Cells
from segtool.labelmaps.discriminant import class_moments, class_scores, discriminant_axes, fit_discriminant
from tests.reference.features import drawn_cells
from tests.reference.refine import fisher_axes, gaussians, patchwork

LABELS = patchwork(0, (14, 17), 4)
CELLS = drawn_cells(0, LABELS)


@pytest.mark.parametrize("shrinkage", [0.02, 1.0, np.linspace(0, 3, 15)])
def test_scores_differ_as_the_log_likelihoods_of_gaussians_with_one_covariance(shrinkage):
    discriminant = fit_discriminant(class_moments(CELLS.matrix, LABELS, CELLS.cover), shrinkage, 5)
    scores = class_scores(discriminant, CELLS.frequencies)[:, LABELS > 0]
    _, means, within = gaussians(CELLS.matrix, LABELS, CELLS.cover, shrinkage)
    values = CELLS.matrix.T[LABELS.ravel() > 0]
    expected = np.array([stats.multivariate_normal(mean, within).logpdf(values) for mean in means])
    assert np.allclose(scores - scores[0], expected - expected[0], atol=0.02)


@pytest.mark.parametrize("count", [2, 5])
def test_axes_are_fishers_and_zero_beyond_the_span_of_the_classes(count):
    axes = discriminant_axes(class_moments(CELLS.matrix, LABELS, CELLS.cover), 0.5, count)
    expected = fisher_axes(*gaussians(CELLS.matrix, LABELS, CELLS.cover, 0.5))[:count]
    signs = np.sign((axes[:3] * expected).sum(1, keepdims=True))
    assert np.allclose(axes[:3] * signs, expected, atol=0.01)
    assert len(axes) == count and not axes[3:].any()


def test_classes_without_any_noise_are_still_told_apart():
    cells = Cells(np.float32([[label == LABELS for label in range(1, 5)]]), np.float32(LABELS > 0), 8)
    discriminant = fit_discriminant(class_moments(cells.matrix, LABELS, cells.cover), 0.1, 4)
    assert np.array_equal((class_scores(discriminant, cells.frequencies).argmax(0) + 1) * (LABELS > 0), LABELS)
