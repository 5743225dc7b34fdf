"""The kernels of the mode guided, written literally."""

import numpy as np


def spread(planes, steps, firmness, passes):
    values = planes.astype(float)
    for distance in 2 ** np.arange(passes)[::-1]:
        for axis in (0, 1):
            old, lengths = np.moveaxis(values.copy(), axis + 1, 1), np.moveaxis(steps[axis], axis, 0)
            new = np.moveaxis(values, axis + 1, 1)
            for here, line in np.ndindex(lengths.shape):
                others = [other for other in (here - distance, here, here + distance) if 0 <= other < len(lengths)]
                ties = [np.exp(-firmness * lengths[min(here, o) : max(here, o), line].sum()) for o in others]
                new[:, here, line] = np.average(old[:, others, line], axis=1, weights=ties)
    return values


def ridge_prediction(exemplars, targets, ridges, points, sharpness):
    """(points, classes), from (axes, ...) exemplars and points."""

    def likeness(one, other):
        return 1 + 1 / np.sqrt(1 + sharpness * np.square(one.T[:, None].astype(float) - other.T).sum(2))

    return likeness(points, exemplars) @ np.linalg.solve(likeness(exemplars, exemplars) + np.diag(ridges), targets)


def octave_means(gabor, light, side):
    roots, around = np.sqrt(gabor), np.pad(light.astype(float), 1, "symmetric")
    planes = np.zeros((11, *light.shape))
    for y, x in np.ndindex(light.shape):
        w = around[y : y + 3, x : x + 3]
        twist = (w[0, 0] + w[2, 2] - w[0, 2] - w[2, 0]) / 4
        least, most = np.linalg.eigvalsh([[w[1] @ (1, -2, 1), twist], [twist, w[:, 1] @ (1, -2, 1)]])
        own, slope = roots[:, y, x], np.hypot(w[1, 2] - w[1, 0], w[2, 1] - w[0, 1])
        planes[:, y, x] = *own, own.mean(), np.ptp(own), max(most, 0), max(-least, 0), most, least, np.sqrt(slope)
    return planes.reshape(11, -1, side, light.shape[1] // side, side).mean((2, 4))


def label_pixels(scores, cover, cell_colours, pixel_colours):
    """Pixels beyond the outermost cells' centres take the class of their own cell."""
    labels = 1 + scores.argmax(0).repeat(4, 0).repeat(4, 1)
    for y, x in np.ndindex(labels.shape):
        if 2 <= y < len(labels) - 2 and 2 <= x < labels.shape[1] - 2:
            total = 0
            for row, col in np.ndindex(cover.shape):
                near = max(1 - abs((y - 1.5) / 4 - row), 0) * max(1 - abs((x - 1.5) / 4 - col), 0)
                unlike = np.square(pixel_colours[:, y, x] - cell_colours[:, row, col]).sum()
                total = total + near * cover[row, col] / (1 + unlike) ** 2 * scores[:, row, col]
            labels[y, x] = 1 + np.argmax(total)
    return labels
