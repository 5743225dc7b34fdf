import numpy as np
import pytest

from segtool.errors import InputError
from segtool.storage.leaf_maps import read_leaves, write_leaves


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (31, 17)])
def test_a_map_comes_back_as_it_was(tmp_path, shape):
    leaves = np.random.default_rng(0).choice(np.array([0, 1, 255], np.uint8), shape)
    write_leaves(tmp_path / "a.js", leaves)
    assert np.array_equal(read_leaves(tmp_path / "a.js", 255), leaves)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "showLeaves([]);\n",
        'showLeaves({"shape":[1,2],"values":[1],"lengths":[3]});\n',
        'showLeaves({"shape":[1,2],"values":[9],"lengths":[2]});\n',
        'showLeaves({"shape":[1000000,1000000],"values":[1],"lengths":[1000000000000]});\n',
    ],
)
def test_a_damaged_map_is_refused(tmp_path, content):
    (tmp_path / "a.js").write_text(content)
    with pytest.raises(InputError, match="damaged"):
        read_leaves(tmp_path / "a.js", 4)
