import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image
from pyproj import CRS, Transformer

from benchmarks.mosaics import SAMPLES, read_picture
from segtool.data.raster import Georeference, Window
from segtool.errors import InputError, SettingsError
from segtool.settings.run import InputSettings
from segtool.storage.images import read_planes
from segtool.storage.inputs import find_inputs
from segtool.storage.strokes import painting
from segtool.storage.strokes.legend import in_legend, joint_legend
from segtool.storage.strokes.pairing import find_stroke_files
from segtool.storage.strokes.reading import read_strokes, whole_example

PHOTO = read_picture(SAMPLES / "coffee.jpg")[60:260, 100:400].copy()
COLOURS = np.uint8([[0, 0, 0], [250, 10, 230], [20, 240, 30], [10, 40, 250]])  # in the order of their ids
UTM = Georeference(CRS(32618).to_wkt(), (10, 0, 500_000, 0, -10, 4_000_000))


def lines(width=7):
    strokes = np.zeros(PHOTO.shape[:2], np.uint8)
    for label, (start, end) in enumerate([((20, 30), (250, 60)), ((30, 100), (280, 100)), ((40, 180), (200, 140))], 1):
        cv2.line(strokes, start, end, label, width)
    return strokes


def raster(image=PHOTO, place=None):
    plain = read_planes(image, InputSettings(), None)[0]
    return replace(plain, info=replace(plain.info, georeference=place))


def read(given, image=PHOTO, place=None, names=None):
    """Return the legend, and the map of ids."""
    (one,) = read_strokes(given, [raster(image, place)], None)
    legend = joint_legend([one], names or {})
    classes = in_legend(one, legend, names or {})[0].read(Window(0, 0, *image.shape[:2]))
    return legend, np.array([0, *legend.ids])[classes]


def saved(tmp_path, picture, name="strokes.png", **options):
    Image.fromarray(picture).save(tmp_path / name, **options)
    return tmp_path / name


def brushed(ground, softness, width=7):
    """Paint the lines over a ground, or on a transparent layer."""
    strokes = lines(width)
    alpha = np.float32(strokes > 0)
    alpha = (cv2.GaussianBlur(alpha, None, softness) if softness else alpha)[..., None]
    paint = COLOURS[cv2.dilate(strokes, np.ones((17, 17), np.uint8))]
    if ground is None:
        return np.dstack([paint, np.uint8(np.rint(255 * alpha))])
    return np.uint8(np.rint(alpha * paint + (1 - alpha) * ground))


@pytest.mark.parametrize("form", ["uint8", "int32", "float64", "grey", "palette", "rgb", "16 bits"])
def test_a_map_keeps_its_ids_with_their_gaps(tmp_path, monkeypatch, form):
    monkeypatch.setattr(painting, "BLOCK_SIDE", 64)
    ids = np.uint8([0, 2, 7, 200])[lines(1)]
    if form == "palette":
        picture = Image.fromarray(ids)
        picture.putpalette(np.random.default_rng(0).integers(256, size=768).tolist())
        picture.save(given := tmp_path / "strokes.png")
    elif form in ("grey", "rgb", "16 bits"):
        given = saved(tmp_path, {"grey": ids, "rgb": np.dstack([ids] * 3), "16 bits": np.uint16(ids)}[form])
    else:
        given = ids.astype(form)
    legend, found = read(given)
    assert legend.ids == (2, 7, 200)
    assert np.array_equal(found, ids)


GROUNDS = {"transparent": None, "black": 0, "white": 255, "beige": np.array([230, 210, 170]), "copy": PHOTO}


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize("width", [1, 7])
def test_hard_colours_are_read_exactly_on_any_ground(tmp_path, ground, width):
    legend, found = read(saved(tmp_path, brushed(GROUNDS[ground], 0, width)))
    assert legend.colours == ("#fa0ae6", "#14f01e", "#0a28fa")
    assert np.array_equal(found, lines(width))


@pytest.mark.parametrize("ground", GROUNDS)
@pytest.mark.parametrize(("softness", "name"), [(0.7, "a.png"), (2, "a.png"), (0, "a.jpg"), (1, "a.jpg")])
def test_soft_edges_and_compression_make_no_classes(tmp_path, ground, softness, name):
    name = "a.webp" if ground == "transparent" and name == "a.jpg" else name
    legend, found = read(saved(tmp_path, brushed(GROUNDS[ground], softness), name, quality=85))
    assert legend.ids == (1, 2, 3)
    assert np.mean(found[lines(3) > 0] == lines(3)[lines(3) > 0]) > 0.95
    assert np.array_equal(found[found > 0], lines(19)[found > 0])


def test_colours_on_a_brighter_copy_of_a_grey_image_are_found(tmp_path):
    grey = PHOTO[..., 1]
    assert np.array_equal(read(saved(tmp_path, brushed(grey[..., None] * 0.6 + 90, 0)), grey)[1], lines())


def test_a_truth_that_is_painted_all_over_in_close_colours_keeps_them_all(tmp_path):
    truth = np.indices(PHOTO.shape[:2])[1] // 100
    colours = np.uint8([[200, 0, 0], [160, 0, 0], [0, 90, 0]])
    assert np.array_equal(read(saved(tmp_path, colours[truth]))[1], truth + 1)


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        (lines() * 0, "nothing is painted"),
        (PHOTO, "looks like a picture"),
        (np.sign(lines()), "only one class"),
        (lines()[:100], "300×100 but .* 300×200"),
        (lines() * np.int32(100), "the value 300"),
        (lines() * 0.5, "the value 0.5"),
        (read_picture(SAMPLES / "cat.jpg")[:200, :300], "looks like a picture"),
        (read_picture(SAMPLES / "rocket.jpg")[:200, :300], "looks like a picture"),
        (read_picture(SAMPLES / "cat.jpg")[:200, :300, 1], "looks like a picture"),
        (read_picture(SAMPLES / "textures/gravel.png")[:200, :300], "looks like a picture"),
    ],
)
def test_what_cannot_be_strokes_is_named(strokes, cause):
    with pytest.raises(InputError, match=cause):
        read(strokes)


def geojson(tmp_path, features, **more):
    entries = [{"type": "Feature", "properties": properties, "geometry": shape} for properties, shape in features]
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": entries, **more}))
    return tmp_path / "a.geojson"


def shapes(move=lambda x, y: (x, y)):
    ring = [move(*point) for point in [(10, 20), (60, 20), (60, 50), (10, 50), (10, 20)]]
    line, point = [move(100, 100.5), move(200, 100.5)], move(250.5, 150.5)
    kinds = {"Polygon": [ring], "LineString": line, "Point": point}
    return [{"type": kind, "coordinates": coordinates} for kind, coordinates in kinds.items()]


@pytest.mark.parametrize("crs", ["pixels", "degrees", "urn:ogc:def:crs:EPSG::32618", "EPSG:3857", "EPSG:4326"])
def test_points_lines_and_polygons_land_on_their_pixels(tmp_path, crs):
    def move(x, y):
        to_file = Transformer.from_crs(32618, "OGC:CRS84" if crs == "degrees" else crs, always_xy=True)
        return to_file.transform(500_000 + 10 * x, 4_000_000 - 10 * y)

    more = {} if crs in ("pixels", "degrees") else {"crs": {"type": "name", "properties": {"name": crs}}}
    classes = [{"class": 4}, {"Class": "9"}, {"class": 2.0}]
    path = geojson(tmp_path, zip(classes, shapes() if crs == "pixels" else shapes(move), strict=True), **more)
    found = read(path, place=None if crs == "pixels" else UTM)[1]
    assert np.sum(found == 4) == np.sum(found[20:50, 10:60] == 4) == 30 * 50
    assert (found[99:102, 100:200] == 9).all() and np.sum(found == 9) < 320
    assert np.sum(found == 2) == np.sum(found[149:152, 249:252] == 2) == 9


def test_names_stay_text_and_take_the_ids_that_are_given_or_free(tmp_path):
    classes = [{"class": "=1+1<b>"}, {"classification": {"name": "Tumör", "color": [200, 0, 0]}}, {"class": "road"}]
    legend, found = read(geojson(tmp_path, zip(classes, shapes(), strict=True)), names={1: "road"})
    assert (legend.names, legend.colours) == (("road", "=1+1<b>", "Tumör"), ("", "", "#c80000"))
    assert (found[30, 30], found[100, 150], found[150, 250]) == (2, 3, 1)


@pytest.mark.parametrize(
    ("properties", "move", "cause"),
    [
        ({"class": 1}, lambda x, y: (x + 5000, y), "all lie off the image"),
        ({"kind": 1}, lambda x, y: (x, y), "feature 1 .* has no class"),
        ({"class": 0}, lambda x, y: (x, y), "has the class 0"),
        ({"class": 1}, lambda x, y: ("east", y), "damaged"),
        ({"class": 1}, lambda x, y: (np.inf, y), "holds Infinity"),
    ],
)
def test_wrong_shapes_are_named(tmp_path, properties, move, cause):
    with pytest.raises(InputError, match=cause):
        read(geojson(tmp_path, [(properties, shape) for shape in shapes(move)]))


def test_columns_and_rows_on_an_image_with_a_crs_are_named_as_misread(tmp_path):
    with pytest.raises(InputError, match="read as longitude and latitude"):
        read(geojson(tmp_path, [({"class": 1}, shape) for shape in shapes(lambda x, y: (x, y + 400))]), place=UTM)


def test_the_classes_of_several_files_and_of_examples_are_joined(tmp_path):
    exact, lossy = saved(tmp_path, brushed(255, 0)), saved(tmp_path, brushed(255, 1), "b.jpg")
    paintings = [one for path in (exact, lossy) for one in read_strokes(path, [raster()], None)]
    paintings += whole_example("sky", [raster()]) + whole_example("9", [raster()])
    legend = joint_legend(paintings, {})
    assert (legend.ids, legend.names) == ((1, 2, 3, 4, 9), ("sky", "", "", "", ""))
    assert [in_legend(one, legend, {})[0].read(Window(100, 150, 1, 1)).item() for one in paintings] == [3, 3, 1, 5]


def test_strokes_pair_with_images_by_name_and_are_no_images_themselves(tmp_path, picture):
    for name in ("a.png", "b.png", "deep/a.png", "strokes/a.tif", "strokes/deep/a.png", "kinds/x/1.png"):
        picture(name)

    def find():
        return find_stroke_files(find_inputs([str(tmp_path)], None).inputs, tmp_path / "strokes", tmp_path / "kinds")

    images, files = find()
    assert [image.name for image in images] == ["a", "b", "deep/a"]
    assert [(image.name, path.name) for image, path in files.painted] == [("a", "a.tif"), ("deep/a", "a.png")]
    assert files.examples == (("x", tmp_path / "kinds/x/1.png"),)
    picture("strokes/c.png")
    with pytest.raises(SettingsError, match=r"c\.png pairs with no image"):
        find()
