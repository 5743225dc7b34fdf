import numpy as np
import pytest

from segtool.features.blocks import BINS, BLOCK, REACH, measure_blocks


def test_blocks_agree_with_measuring_each_alone():
    plane = np.random.default_rng(0).normal(size=(2 * BLOCK, 3 * BLOCK)).astype("f4")
    plane[3, 4] = 1e9
    blocks, padded = measure_blocks(plane), np.pad(plane.clip(-REACH, REACH), [(0, 0), (0, 1)], "edge")
    edges = np.r_[-np.inf, (np.arange(1, BINS) - BINS / 2) / 2, np.inf]
    for row, col in np.ndindex(2, 3):
        wide = padded[row * BLOCK :, col * BLOCK :][:BLOCK, : BLOCK + 1]
        block, here, right, below, beyond = wide[:, :-1], wide[::2, :-1], wide[::2, 1:], wide[1::2, :-1], wide[1::2, 1:]
        steps = np.abs([here - right, here - below, here - beyond, right - below]).mean((1, 2))
        assert blocks.steps[:, row, col] == pytest.approx(steps, rel=1e-5)
        assert blocks.histograms[:, row, col] == pytest.approx(np.histogram(block, edges)[0] / BLOCK**2)
        quarters = block.reshape(2, BLOCK // 2, 2, BLOCK // 2).mean((1, 3))
        assert blocks.quarters[2 * row :, 2 * col :][:2, :2] == pytest.approx(quarters, abs=1e-5)
