"""Kernel ridge regression, with the errors that it makes on groups of exemplars that are left out.

The kernel is 1 + 1 / √(1 + sharpness × d²). Its constant lets the regression find its own mean, and its slow fall
lets the nearest exemplars decide even where all are far away.
"""

from collections.abc import Sequence

import numpy as np

from segtool.data.arrays import Float32, Int64
from segtool.numerics.compiler import callee, kernel

CHUNK = 512  # cells at a time, whose likenesses stay in the cache. All chunks are this long, so all round alike.


def fit_ridge(
    exemplars: Float32, targets: Float32, ridges: Float32, starts: Int64, sharpness: float
) -> tuple[Float32, Float32]:
    """Return the (exemplars, classes) coefficients, and the predictions of each group by all other groups.

    `exemplars` are (axes, exemplars), and group g has those from starts[g] to starts[g + 1]. With A the inverse of
    the kernel matrix and c the coefficients, the residuals of a group g that is left out are (A_gg)⁻¹ c_g.
    """
    count = len(targets)
    if exemplars.shape[1] != count or starts[0] != 0 or starts[-1] != count or np.any(np.diff(starts) < 0):
        raise ValueError("the groups must cover the exemplars in order")
    matrix = _terms(exemplars, sharpness) @ np.vstack(
        [exemplars, np.square(exemplars).sum(0), np.ones(count, np.float32)]
    )
    _likeness(matrix.reshape(-1))
    matrix.reshape(-1)[:: count + 1] += ridges
    inverse = inverted(matrix)
    coefficients = inverse @ targets
    residuals = coefficients.copy()
    _solve_groups(inverse, starts, residuals)
    return coefficients, targets - residuals


def inverted(matrix: Float32) -> Float32:
    """Return the inverse of a positive definite matrix, in a fraction of the time that NumPy's doubles take."""
    if matrix.shape != (len(matrix), len(matrix)):
        raise ValueError("the matrix must be square")
    inverse = np.array(matrix, np.float32, order="C")
    _invert(inverse, np.empty(len(matrix), np.float32))
    return inverse


def predict(
    exemplars: Float32, coefficients: Float32, views: Sequence[Float32], sharpness: float, metric: Float32 | None = None
) -> Float32:
    """Return the (classes, rows, cols) scores of cells whose coordinates are those of some views in turn.

    Cells and exemplars are both multiplied by the `metric`, if there is one, before they are compared.
    """
    exemplars = exemplars if metric is None else metric @ exemplars
    flat = [view.reshape(len(view), -1) for view in views]
    terms, weights, size = _terms(exemplars, sharpness), np.ascontiguousarray(coefficients.T), flat[0].shape[1]
    scores = np.empty((len(weights), -(-size // CHUNK) * CHUNK), np.float32)
    points, likenesses = np.ones((terms.shape[1], CHUNK), np.float32), np.empty((len(terms), CHUNK), np.float32)
    for first in range(0, size, CHUNK):
        np.concatenate([view[:, first : first + CHUNK] for view in flat], out=points[:-2, : size - first])
        if metric is not None:
            points[:-2, : size - first] = (metric @ points[:-2])[:, : size - first]
        np.einsum("ac,ac->c", points[:-2], points[:-2], out=points[-2])
        _likeness(np.matmul(terms, points, out=likenesses).reshape(-1))
        np.matmul(weights, likenesses, out=scores[:, first : first + CHUNK])
    return scores[:, :size].reshape(-1, *views[0].shape[1:])


def _terms(exemplars: Float32, sharpness: float) -> Float32:
    """Return the rows whose product with (x, |x|², 1) is sharpness × the squared distance from x to each exemplar."""
    squares = np.square(exemplars).sum(0)
    return np.ascontiguousarray(np.vstack([-2 * exemplars, np.ones_like(squares), squares]).T) * np.float32(sharpness)


@kernel("void(f4[::1])")
def _likeness(values: Float32) -> None:
    one = np.float32(1)
    for index in range(len(values)):
        values[index] = one + one / np.sqrt(one + abs(values[index]))


@kernel("void(f4[:, ::1], f4[::1])")
def _invert(matrix: Float32, pivot_row: Float32) -> None:
    """Gauss-Jordan elimination in place. A positive definite matrix needs no exchange of rows."""
    size = len(matrix)
    for pivot in range(size):
        own, scale = matrix[pivot], np.float32(1) / matrix[pivot, pivot]
        own[pivot] = 1
        for col in range(size):
            own[col] *= scale
            pivot_row[col] = own[col]
        pivot_row[pivot] += 1
        for row in range(size):
            if row != pivot:
                _subtract(matrix[row], matrix[row, pivot], pivot_row)


@kernel("void(f4[:, ::1], i8[::1], f4[:, ::1])")
def _solve_groups(matrix: Float32, starts: Int64, values: Float32) -> None:
    """Solve each square on the diagonal for its rows of `values`. Both are overwritten."""
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        for pivot in range(first, end):
            for row in range(first, end):
                if row != pivot:
                    factor = matrix[row, pivot] / matrix[pivot, pivot]
                    _subtract(matrix[row, pivot:end], factor, matrix[pivot, pivot:end])
                    _subtract(values[row], factor, values[pivot])
        for row in range(first, end):
            for col in range(values.shape[1]):
                values[row, col] /= matrix[row, row]


@callee
def _subtract(target: Float32, factor: np.float32, source: Float32) -> None:
    for index in range(len(target)):
        target[index] -= factor * source[index]
