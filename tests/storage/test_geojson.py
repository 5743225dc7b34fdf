import json
from itertools import groupby

import numpy as np
import pyproj
import pytest
import shapely
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.features import rasterize
from rasterio.warp import transform_geom
from shapely.geometry import shape
from skimage import measure

from segtool.data.raster import Georeference, RasterInfo
from segtool.data.record import ClassRecord
from segtool.errors import OutputError
from segtool.labelmaps import run_lengths
from segtool.storage.geojson import geojson
from segtool.storage.ground import ground_of
from tests.reference.regions import blobs, strips

CLASSES = [ClassRecord(label, 0, 0, 0, None, "#000000") for label in range(1, 5)]
LABELS = blobs(0, (300, 90), 4, 2)


def features_of(labels, crs=None, transform=None):
    place = transform and Georeference(crs and CRS.from_user_input(crs).to_wkt(), transform)
    info = RasterInfo("a", *labels.shape, 1, False, 255, place)
    return json.loads(b"".join(geojson(info, [strips(labels, 256)], CLASSES, ground_of(info))))["features"]


def polygons(feature):
    geometry = feature["geometry"]
    return [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]


def assert_simple_and_right_handed(features):
    for rings in (rings for feature in features for rings in polygons(feature)):
        for index, ring in enumerate(rings):
            x, y = (np.array(ring) - ring[0]).T
            assert (x[:-1] @ y[1:] - x[1:] @ y[:-1] > 0) == (index == 0)
            assert ring[0] == ring[-1]
            assert len(set(map(tuple, ring))) == len(list(groupby(ring))) - 1


@pytest.mark.parametrize("labels", [LABELS, blobs(1, (40, 40), 2, 0), np.ones((1, 1), np.uint8)])
def test_polygons_in_pixels_give_the_map_back(labels):
    features = features_of(labels)
    assert np.array_equal(
        rasterize([(f["geometry"], f["properties"]["class"]) for f in features], labels.shape), labels
    )
    assert sum(f["properties"]["area"] for f in features) == np.count_nonzero(labels)
    assert_simple_and_right_handed(features)


@pytest.mark.parametrize("block_rows", [1, 7, 99])
@pytest.mark.parametrize(("classes", "smoothing"), [(2, 0), (4, 0), (3, 1)])
def test_each_part_is_one_valid_polygon_of_exactly_its_pixels(block_rows, classes, smoothing, monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 30 * block_rows)
    monkeypatch.setattr("segtool.storage.geojson.POINTS_AT_ONCE", 50 * block_rows)
    labels = blobs(block_rows, (40, 30), classes, smoothing)
    features, parts = features_of(labels), measure.label(labels, connectivity=1)
    assert len(features) == parts.max()
    assert_simple_and_right_handed(features)
    y, x = np.indices(labels.shape) + 0.5
    for feature in features:
        polygon = shape(feature["geometry"])
        inside = shapely.contains_xy(polygon, x, y)
        assert polygon.is_valid and polygon.area == feature["properties"]["pixels"]
        assert np.array_equal(inside, parts == parts[inside][0])


def test_a_polygon_too_large_for_memory_is_refused_but_many_small_ones_are_not(monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 400)
    monkeypatch.setattr("segtool.labelmaps.outlines.MOST_CORNERS", 500)
    dots = np.zeros((100, 40), np.uint8)
    dots[1::2, 1::2] = 1
    assert len(features_of(dots)) == 1000
    with pytest.raises(OutputError, match="--min-size"):
        features_of(1 - dots)


def test_a_map_without_data_has_no_features():
    assert features_of(np.zeros((3, 3), np.uint8)) == []


def test_a_region_is_not_cut_between_blocks(monkeypatch):
    monkeypatch.setattr(run_lengths, "BLOCK_PIXELS", 1000)
    assert len(features_of(np.ones((600, 10), np.uint8))) == 1


@pytest.mark.parametrize("transform", [(30, 0, 500_000, 0, -30, 4_000_000), (30, 0, 500_000, 0, 30, 4_000_000)])
def test_georeferenced_polygons_are_in_wgs84_with_areas_in_square_metres(transform):
    features = features_of(LABELS, "EPSG:32618", transform)
    assert polygons(features[0])[0][0][0] == pytest.approx([-75, 36.1], abs=0.2)
    back = transform_geom("EPSG:4326", "EPSG:32618", [f["geometry"] for f in features])
    classes = [f["properties"]["class"] for f in features]
    assert np.array_equal(
        rasterize(zip(back, classes, strict=True), LABELS.shape, transform=Affine(*transform)), LABELS
    )
    assert all(f["properties"]["area"] == pytest.approx(900 * f["properties"]["pixels"]) for f in features)
    assert_simple_and_right_handed(features)


def test_a_polygon_is_cut_at_the_antimeridian():
    features = features_of(np.ones((100, 100), np.uint8), "EPSG:32660", (1000, 0, 700_000, 0, -1000, 5e6))
    assert sorted(np.sign(rings[0][0][0]) for rings in polygons(features[0])) == [-1, 1]
    assert_simple_and_right_handed(features)


def test_a_transform_without_a_crs_gives_pixel_coordinates():
    assert features_of(LABELS, None, (2, 0, 7, 0, -2, 9)) == features_of(LABELS)


def centred(width, height=None):
    """Return the transform of 48 × 48 pixels around a projection's origin."""
    return width / 48, 0, -width / 2, 0, -(height or width) / 48, (height or width) / 2


GLOBES = {
    "a satellite's disc": ("+proj=geos +h=35785831 +datum=WGS84", centred(11.14e6)),
    "a disc over the Pacific": ("+proj=geos +h=35785831 +lon_0=140.7 +datum=WGS84", centred(11.14e6)),
    "a disc with a pole": ("+proj=ortho +lat_0=60 +lon_0=20 +datum=WGS84", centred(13e6)),
    "Mollweide": ("+proj=moll +datum=WGS84", centred(36_080_190, 18_040_094)),
    "Robinson on the Pacific": ("+proj=robin +lon_0=150 +datum=WGS84", centred(35e6, 18e6)),
    "sinusoidal": ("+proj=sinu +datum=WGS84", centred(41e6, 21e6)),
    "Goode's interrupted": ("+proj=igh +datum=WGS84", centred(40.6e6, 17.5e6)),
    "a pole at a corner": ("EPSG:3031", centred(5.76e6)),
    "a pole in a pixel": ("EPSG:3413", (25_000, 0, -610_000, 0, -25_000, 590_000)),
    "a pole in metres": ("EPSG:3031", (2, 0, -48, 0, -2, 47)),
    "both poles": ("+proj=stere +lat_0=0 +lon_0=30 +datum=WGS84", centred(32e6)),
    "past 180": ("EPSG:4326", (0.2, 0, 200, 0, -0.2, 0)),
    "across 180": ("EPSG:4326", (0.2, 0, 175.1, 0, -0.2, 0)),
    "the world": ("EPSG:4326", centred(360, 180)),
    "the world from 0, past the poles": ("EPSG:4326", (7.5, 0, -3.75, 0, -180 / 47, 90 + 90 / 47)),
    "Mercator past 180": ("EPSG:3857", (100_000, 0, 18e6, 0, -100_000, 2e6)),
    "a turned pole": ("+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +datum=WGS84", centred(60, 100)),
    "grads from Paris": ("EPSG:4807", (0.1, 0, 0, 0, -0.1, 55)),
}


@pytest.mark.parametrize("globe", GLOBES)
@pytest.mark.parametrize("smoothing", [0.7, 4, None])
def test_polygons_are_valid_in_place_and_of_the_right_area_anywhere_on_the_earth(globe, smoothing):
    crs, transform = GLOBES[globe]
    labels = np.ones((48, 48), np.uint8) if smoothing is None else blobs(3, (48, 48), 2, smoothing) + 1
    features = features_of(labels, crs, transform)
    shapes = np.array([shape(feature["geometry"]) for feature in features])
    assert shapely.is_valid(shapes).all()
    assert shapely.covers(shapely.box(-180, -90, 180, 90), shapes).all()
    assert_simple_and_right_handed(features)

    # pyproj measures at most half a globe, and joins points by geodesics.
    geod, halves = pyproj.Geod(ellps="WGS84"), [shapely.box(west, -90, west + 90, 90) for west in range(-180, 180, 90)]
    pixel = sum(f["properties"]["area"] for f in features) / labels.size
    for feature, polygon in zip(features, shapes, strict=True):
        parts = shapely.get_parts(
            shapely.orient_polygons(shapely.segmentize(shapely.intersection(polygon, halves), 0.5))
        )
        area = sum(geod.geometry_area_perimeter(part)[0] for part in parts if part.area)
        assert feature["properties"]["area"] == pytest.approx(area, rel=0.01, abs=0.01 * pixel)

    centres = np.reshape(transform, (2, 3)) @ [
        *np.indices(labels.shape)[::-1].reshape(2, -1) + 0.5,
        np.ones(labels.size),
    ]
    to_degrees = pyproj.Transformer.from_crs(crs, "OGC:CRS84", always_xy=True)
    with np.errstate(invalid="ignore"):
        x, y = to_degrees.transform(*centres)
        is_on = np.abs(y) < 90
        if "sinu" in crs or "igh" in crs:  # PROJ gives places even for points beside these maps
            is_on &= np.isclose(to_degrees.transform(x, y, direction="INVERSE")[0], centres[0])
        x = (x + 180) % 360 - 180
    found = np.zeros(labels.size, np.uint8)
    for feature, polygon in zip(features, shapes, strict=True):
        found[shapely.intersects_xy(polygon, x, y)] += feature["properties"]["class"]
    assert np.array_equal(found[is_on], labels.ravel()[is_on])


def test_another_planet_gets_pixel_coordinates_and_its_own_areas():
    (feature,) = features_of(np.ones((10, 10), np.uint8), "+proj=longlat +R=3396190", (0.01, 0, 10, 0, -0.01, 0.05))
    assert shape(feature["geometry"]).bounds == (0, 0, 10, 10)
    assert feature["properties"]["area"] == pytest.approx((3396190 * np.radians(0.1)) ** 2, rel=1e-3)
