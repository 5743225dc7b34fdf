import io

import matplotlib
import numpy as np
import pytest
from PIL import Image
from skimage import measure

from segtool.data.record import ClassRecord
from segtool.report.figure import Extent, draw_figure, scale_bar

GREY, RED = np.full((60, 80, 3), 128, np.uint8), np.full((60, 80, 3), (255, 0, 0), np.uint8)


@pytest.mark.parametrize(
    ("width", "is_calibrated", "bar"),
    [(80, True, (20, "20 µm")), (0.4, True, (0.1, "100 nm")), (3.4e9, True, (1e9, "1 km")), (1, False, (1, "1 px"))],
)
def test_the_scale_bar_has_a_round_length(width, is_calibrated, bar):
    assert scale_bar(Extent(width, 1, is_calibrated)) == (pytest.approx(bar[0]), bar[1])


def test_the_bar_and_the_image_are_drawn_to_scale_whatever_the_names_and_the_users_style():
    classes = [ClassRecord(1, 1, 1.0, 1, None, "#ff0000", r"$\frac{$ 50% _")]
    with matplotlib.rc_context({"text.usetex": True}):
        _, png = draw_figure(GREY, RED, classes, Extent(80, 120, is_calibrated=True), "")
    drawn = np.array(Image.open(io.BytesIO(png)).convert("L"))
    (rows, cols), (_, bar) = (
        max(measure.regionprops(measure.label(drawn == value)), key=lambda region: region.area).image.shape
        for value in (128, 0)
    )
    assert (bar / cols, rows / cols) == pytest.approx((20 / 80, 120 / 80), rel=0.01)
