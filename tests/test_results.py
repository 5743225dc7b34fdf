import numpy as np
import pytest
from skimage import measure

import segtool
from tests.conftest import three_textures


@pytest.fixture(scope="module")
def result():
    return segtool.segment_pdc(three_textures(), 3, names={2: "<b>pearlite"}, config={"input.pixel_size": "0.5um"})


def test_classes_are_rows_with_names_and_sizes(result):
    assert [(row["id"], row["name"], row["unit"]) for row in result.classes] == [
        (1, "", "um2"),
        (2, "<b>pearlite", "um2"),
        (3, "", "um2"),
    ]
    for row in result.classes:
        inside = result.labels == row["id"]
        assert (row["pixels"], row["size"]) == (inside.sum(), inside.sum() / 4)
        assert (row["share"], row["regions"]) == (pytest.approx(np.mean(inside)), measure.label(inside).max())


def test_a_notebook_shows_the_overlay_and_the_names_as_text(result):
    page = result._repr_html_()
    assert "data:image/jpeg;base64,/9j/" in page and "µm²" in page
    assert "&lt;b&gt;pearlite" in page and "<b>" not in page
