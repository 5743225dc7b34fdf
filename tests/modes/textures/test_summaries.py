import numpy as np
import pytest

from segtool.labelmaps.discriminant import Population
from segtool.modes.textures.summaries import AXES, pooled_roots, summarise
from tests.reference import merging as literal
from tests.reference.features import drawn_cells
from tests.reference.refine import patchwork


def summarised(cells, labels):
    return summarise(cells, Population(cells.matrix, cells.cover), pooled_roots(cells), labels)


@pytest.mark.parametrize(("shape", "classes"), [((1, 40), 2), ((14, 17), 5), ((24, 30), AXES + 4)])
def test_summaries_are_sums_over_the_cells_of_each_class(shape, classes):
    labels = patchwork(0, shape, classes)
    cells = drawn_cells(0, labels, channels=8)
    found, weights, points = (
        summarised(cells, labels),
        literal.cell_weights(cells, labels),
        literal.cell_points(cells, labels),
    )
    points *= np.sign((points * weights[..., None]).sum((0, 1)) * found.points.sum(0))
    members = [labels == index + 1 for index in range(classes)]
    for index, own in enumerate(members):
        mass = weights[own].sum()
        assert (found.areas[index], found.masses[index]) == pytest.approx((cells.cover[own].sum(), mass), rel=1e-5)
        assert np.allclose(found.histograms[index].ravel(), cells.matrix[:, own.ravel()] @ weights[own], rtol=1e-4)
        assert np.allclose(found.points[index] / mass, np.average(points[own], 0, weights[own]), 0.01, 0.1)
        covariance = found.products[index] / mass - np.outer(found.points[index], found.points[index]) / mass**2
        assert np.allclose(covariance, np.cov(points[own].T, aweights=weights[own], bias=True), 0.01, 0.05)
        assert found.borders[index].tolist() == [literal.common_border(own, other & ~own) for other in members]
