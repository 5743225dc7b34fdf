import numpy as np
import pytest

import segtool
from tests.engine.light.scenes import error, lit, phases, smooth_field, textures


def framed(image, value=0, margin=100):
    return np.pad(image, margin, constant_values=value)


@pytest.mark.parametrize("segment", [segtool.segment_pdc, segtool.segment_hier])
@pytest.mark.parametrize(("make", "value"), [(textures, 0), (textures, 255), (phases, 0)])
def test_a_blank_surround_is_class_1_and_disturbs_no_other(segment, make, value):
    image, truth = make(0)
    result = segment(framed(image, value), 4)
    assert np.array_equal(result.labels == 1, framed(truth + 1) == 0)
    assert error(result.labels[100:-100, 100:-100], truth) <= error(segment(image, 3), truth) + 0.01
    assert result.k == 4 and result.confidence[0, 0] == 1


def test_a_tree_splits_it_off_first_and_a_saved_model_finds_it_in_any_tile(tmp_path):
    image = framed(textures(0)[0]) * (np.hypot(*np.ogrid[-228:228, -228:228]) < 125)
    result = segtool.segment_hier(image, 4, max_k=6)
    assert np.all(result.level(1) == 1) and np.array_equal(result.level(2) == 1, result.labels == 1)
    assert np.array_equal(result.level(4), result.labels) and result.level(6).max() == 6
    result.model.save(tmp_path / "model.npz")
    model = segtool.load_model(tmp_path / "model.npz")
    assert np.array_equal(model.apply(image, config={"tiling.size": 100}).labels == 1, result.labels == 1)
    assert np.all(model.apply(image * 0).labels == 1)
    assert np.all(model.apply(textures(1)[0]).labels > 1)


@pytest.mark.parametrize(("k", "max_k"), [(1, 2), (2, 2), ("auto", 24)])
def test_it_counts_among_the_classes(k, max_k):
    result = segtool.segment_hier(framed(textures(0)[0]), k, max_k=max_k)
    assert result.k == len(np.unique(result.labels)) == (4 if k == "auto" else k)


def test_a_plain_ground_is_no_surround():
    noisy, glow = textures(0)[0], np.clip(1.2 - np.hypot(*np.ogrid[-128:128, -128:128]) / 90, 0, 1) ** 2
    sky = noisy.copy()
    sky[:100] = 255
    grounds = {
        "particles": framed(noisy * (smooth_field(0, 5) > 0.7), margin=10),
        "a flat disc": framed(np.full((99, 99), 200, np.uint8)),
        "a glow": (noisy * glow).astype(np.uint8),
        "a burnt-out sky": sky,
        "a thin rim": framed(np.tile(noisy, (3, 3)), margin=8),
    }
    assert [name for name, image in grounds.items() if lit(image).light.surround is not None] == []
