import numpy as np
import pytest

import segtool
from tests.engine.light.scenes import textures


@pytest.mark.parametrize(
    ("entry", "change"),
    [
        ("light.levels.white", lambda white: white * 0),
        ("light.levels.black", lambda black: black.repeat(2)),
        ("light.known.ranges", lambda ranges: -ranges),
        ("light.known.looks", lambda looks: looks[:, 1:]),
        ("light.known.looks", lambda looks: -looks),
        ("light.known.metric", lambda metric: metric[1:]),
        ("light.surround", lambda value: value.repeat(3)),
    ],
)
def test_a_model_whose_light_is_damaged_is_refused(tmp_path, entry, change):
    segtool.fit(np.pad(textures(0, side=128)[0], 30), 4).save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as archive:
        np.savez(tmp_path / "damaged.npz", **{**archive, entry: change(archive[entry])})
    with pytest.raises(segtool.ModelError, match=r"damaged \(light"):
        segtool.load_model(tmp_path / "damaged.npz")
