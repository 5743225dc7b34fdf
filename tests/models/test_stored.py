import imageio.v3 as iio
import numpy as np
import pytest

import segtool
from tests.models.store import CURRENT, HERE, LEAVES

ROUNDING = 0.001  # the share of the pixels that another CPU's last bits may move


def test_the_present_format_has_a_stored_model_of_each_mode():
    modes = {segtool.load_model(path).mode for path in CURRENT.glob("*.npz")}
    assert modes == {"textures", "objects", "phases", "guided"}


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format-*/*.npz")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_model_of_any_release_opens_and_gives_the_labels_that_it_gave(path):
    folder, (kind, method) = path.parent, path.stem.split("-")
    model = segtool.load_model(folder / f"{kind}-{method}.npz")
    assert (model.method, model.k) == (method, 3)
    result = model.apply(folder / f"{kind}.png")
    levels = {3: result.labels} | ({LEAVES: result.level(LEAVES)} if method == "hier" else {})
    for k, labels in levels.items():
        assert np.mean(labels != iio.imread(folder / f"{kind}-{method}-k{k}.png")) <= ROUNDING
