import numpy as np
import pytest
from pyproj import Proj
from rasterio.crs import CRS

from segtool.data.raster import Georeference, RasterInfo
from segtool.labelmaps.run_lengths import Runs
from segtool.storage.ground import ground_of

MARS = "+proj=eqc +R=3396190 +units=m"


def areas(crs, transform, rows=100, cols=100):
    place = Georeference(crs and CRS.from_user_input(crs).to_wkt(), transform)
    ground = ground_of(RasterInfo("scene", rows, cols, 1, False, 255, place))
    each_pixel = Runs(np.arange(rows * cols + 1), np.ones(rows * cols, np.uint8), cols)
    return ground and ground.run_areas(each_pixel, 0).reshape(rows, cols)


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
    assert areas(crs, transform) == pytest.approx(np.full((100, 100), expected))


@pytest.mark.parametrize("west", [-180, 0])
def test_a_geographic_grid_of_the_world_has_the_area_of_the_earth(west):
    rows = areas("EPSG:4326", (0.1, 0, west, 0, -0.1, 90), 1800, 3600)
    assert rows.sum() == pytest.approx(510_065_622e6, rel=1e-4)


def test_mercator_pixels_at_sixty_degrees_cover_a_quarter_of_their_nominal_area():
    assert areas("EPSG:3857", (10, 0, 0, 0, -10, 8_399_738)) == pytest.approx(np.full((100, 100), 25), rel=0.01)


def test_there_is_no_area_without_a_crs():
    assert areas(None, (2, 0, 0, 0, -2, 0)) is None


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:3031", (20_000, 0, -3e6, 0, -20_000, 3e6)),
        ("EPSG:3857", (0, 30_000, 18e6, 30_000, 0, 0)),
        ("EPSG:32618", (8000, 0, 500_000, 0, -8000, 4e6)),
        ("+proj=stere +lat_0=90 +R=3396190", (9000, 0, -1e6, 0, -9000, 1e6)),
    ],
    ids=["polar", "turned Mercator past 180", "far outside a UTM zone", "the pole of Mars"],
)
def test_each_pixel_has_the_area_that_the_projections_own_scale_gives(crs, transform):
    projection, (a, b, c, d, e, f) = Proj(crs), transform
    y, x = np.indices((300, 300)) + 0.5
    scales = projection.get_factors(*projection(a * x + b * y + c, d * x + e * y + f, inverse=True)).areal_scale
    # Web Mercator's scale is stated for a sphere, which differs from the ellipsoid by up to 0.7%.
    tolerance = 0.007 if crs == "EPSG:3857" else 0.001
    assert np.allclose(areas(crs, transform, 300, 300), abs(a * e - b * d) / scales, rtol=tolerance)


def test_degrees_on_mars_are_measured_on_mars():
    side = 3396190 * np.radians(0.01)
    assert np.allclose(areas("+proj=longlat +R=3396190", (0.01, 0, 10, 0, -0.01, 0.5)), side**2, rtol=1e-3)


@pytest.mark.parametrize(
    ("projection", "half_width", "share"),
    [("moll", 2.9, 1), ("sinu", 3.2, 1), ("ortho +lat_0=40", 1.1, 0.5), ("geos +h=5000000", 0.9, 5 / 12)],
)
@pytest.mark.parametrize("side", [24, 600])
def test_what_lies_beside_the_globe_has_no_area(projection, half_width, share, side):
    step = 2e6 * half_width / side
    found = areas(f"+proj={projection} +R=1000000", (step, 0, -step * side / 2, 0, -step, step * side / 2), side, side)
    assert found[0, 0] == 0
    assert found.sum() == pytest.approx(share * 4 * np.pi * 1e12, rel=0.002)
