import numpy as np
import pytest
from rasterio.crs import CRS

from segtool.data.raster import Georeference, RasterInfo
from segtool.storage.ground import row_areas

MARS = "+proj=eqc +R=3396190 +units=m"


def areas(crs, transform, rows=100, cols=100):
    place = Georeference(crs and CRS.from_user_input(crs).to_wkt(), transform)
    return row_areas(RasterInfo("scene", rows, cols, 1, False, 255, place))


@pytest.mark.parametrize(
    ("crs", "transform", "expected"),
    [
        ("EPSG:32618", (30, 0, 300_000, 0, -30, 4_000_000), 900),
        ("EPSG:32618", (18, 24, 300_000, 24, -18, 4_000_000), 900),
        ("EPSG:2264", (100, 0, 2_000_000, 0, -100, 700_000), (100 * 1200 / 3937) ** 2),
        (MARS, (5, 0, 0, 0, -5, 0), 25),
    ],
    ids=["metres", "rotated", "survey feet", "another planet"],
)
def test_a_true_projection_gives_the_pixels_nominal_area(crs, transform, expected):
    assert areas(crs, transform) == pytest.approx(np.full(100, expected))


@pytest.mark.parametrize("west", [-180, 0])
def test_a_geographic_grid_of_the_world_has_the_area_of_the_earth(west):
    rows = areas("EPSG:4326", (0.1, 0, west, 0, -0.1, 90), 1800, 3600)
    assert rows.sum() * 3600 == pytest.approx(510_065_622e6, rel=1e-4)


def test_mercator_pixels_at_sixty_degrees_cover_a_quarter_of_their_nominal_area():
    assert areas("EPSG:3857", (10, 0, 0, 0, -10, 8_399_738)) == pytest.approx(np.full(100, 25), rel=0.01)


def test_there_is_no_area_without_a_crs():
    assert areas(None, (2, 0, 0, 0, -2, 0)) is None
