import json
from itertools import groupby

import numpy as np
import pytest
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.features import rasterize
from rasterio.warp import transform_geom

from segtool.data.raster import Georeference, RasterInfo
from segtool.storage.geojson import write_geojson
from tests.reference.regions import blobs, strips

LABELS = blobs(0, (300, 90), 4, 2)


def features_of(tmp_path, labels, crs=None, transform=None):
    place = transform and Georeference(crs and CRS.from_user_input(crs).to_wkt(), transform)
    write_geojson(tmp_path / "a.geojson", RasterInfo("a", *labels.shape, 1, False, 255, place), strips(labels, 256))
    return json.loads((tmp_path / "a.geojson").read_text())["features"]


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
def test_polygons_in_pixels_give_the_map_back(tmp_path, labels):
    features = features_of(tmp_path, labels)
    assert np.array_equal(
        rasterize([(f["geometry"], f["properties"]["class"]) for f in features], labels.shape), labels
    )
    assert sum(f["properties"]["area"] for f in features) == np.count_nonzero(labels)
    assert_simple_and_right_handed(features)


def test_a_region_is_not_cut_between_strips(tmp_path):
    assert len(features_of(tmp_path, np.ones((600, 10), np.uint8))) == 1


@pytest.mark.parametrize("transform", [(30, 0, 500_000, 0, -30, 4_000_000), (30, 0, 500_000, 0, 30, 4_000_000)])
def test_georeferenced_polygons_are_in_wgs84_with_areas_in_square_metres(tmp_path, transform):
    features = features_of(tmp_path, LABELS, "EPSG:32618", transform)
    assert polygons(features[0])[0][0][0] == pytest.approx([-75, 36.1], abs=0.2)
    back = transform_geom("EPSG:4326", "EPSG:32618", [f["geometry"] for f in features])
    classes = [f["properties"]["class"] for f in features]
    assert np.array_equal(
        rasterize(zip(back, classes, strict=True), LABELS.shape, transform=Affine(*transform)), LABELS
    )
    assert all(f["properties"]["area"] == pytest.approx(900 * f["properties"]["pixels"]) for f in features)
    assert_simple_and_right_handed(features)


def test_a_polygon_is_cut_at_the_antimeridian(tmp_path):
    features = features_of(tmp_path, np.ones((100, 100), np.uint8), "EPSG:32660", (1000, 0, 700_000, 0, -1000, 5e6))
    assert sorted(np.sign(rings[0][0][0]) for rings in polygons(features[0])) == [-1, 1]
    assert_simple_and_right_handed(features)


def test_a_transform_without_a_crs_gives_pixel_coordinates(tmp_path):
    assert features_of(tmp_path, LABELS, None, (2, 0, 7, 0, -2, 9)) == features_of(tmp_path, LABELS)
