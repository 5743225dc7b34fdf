import imageio.v3 as iio
import numpy as np
import pytest

import segtool
from tests.models.store import HERE, LEAVES

ROUNDING = 0.001  # the share of the pixels that another CPU's last bits may move


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*")), ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", ["lattice", "regions"])
@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_a_model_of_any_release_opens_and_gives_the_labels_that_it_gave(folder, kind, method):
    model = segtool.load_model(folder / f"{kind}-{method}.npz")
    assert (model.method, model.k) == (method, 3)
    result = model.apply(folder / f"{kind}.png")
    levels = {3: result.labels} | ({LEAVES: result.level(LEAVES)} if method == "hier" else {})
    for k, labels in levels.items():
        assert np.mean(labels != iio.imread(folder / f"{kind}-{method}-k{k}.png")) <= ROUNDING
