import csv
import json
from pathlib import Path

import distributed
import numpy as np
import pytest
import tifffile
from PIL import Image

import segtool
from benchmarks.mosaics import SAMPLES
from tests.cli.outputs import files
from tests.conftest import three_textures

TRUTH = np.uint8([3, 7, 20])[np.indices((96, 144))[1] // 48]
STROKES = np.zeros_like(TRUTH)
for left in (10, 58, 106):
    for top in (20, 70):
        STROKES[top : top + 3, left : left + 28] = TRUTH[0, left]


def labels(path):
    return np.array(Image.open(path))


def record(path):
    return json.loads(Path(path).read_text())


@pytest.fixture
def folder(tmp_path, picture):
    """Three images, the first with strokes."""
    for seed, name in enumerate("abc"):
        picture(f"in/{name}.png", seed)
    (tmp_path / "strokes").mkdir()
    segtool.save_strokes(tmp_path / "strokes/a.png", STROKES)


def test_strokes_on_one_image_label_a_folder_as_its_model_and_the_functions_do(folder, run):
    result = run("segment-guided", "in", "--strokes", "strokes", "-o", "run", "--names", "7==down<b>,20=across")
    assert "left out" in result.stderr and "across" in result.stdout
    assert all(np.mean(labels(f"run/labels/{name}.png") != TRUTH) < 0.05 for name in "abc")
    assert np.array_equal(labels("run/labels/a.png"), segtool.segment_guided("in/a.png", "strokes/a.png").labels)
    rows = list(csv.DictReader(Path("run/summary.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["class"], row["name"]) for row in rows[:3]] == [("3", ""), ("7", "'=down<b>"), ("20", "across")]

    run("fit", "in", "--strokes", "strokes", "--names", "20=across", "-o", "model.npz")
    run("apply", "model.npz", "in/b.png", "-o", "applied")
    assert np.array_equal(labels("applied/labels/b.png"), labels("run/labels/b.png"))
    assert record("applied/records/b.json")["classes"][2]["name"] == "across"
    for model in (
        segtool.fit("in", strokes="strokes"),
        segtool.fit([three_textures(), "in/b.png"], strokes=[STROKES, None]),
    ):
        assert np.array_equal(model.apply("in/b.png").labels, labels("run/labels/b.png"))


def test_a_change_of_strokes_or_of_a_painted_image_redoes_all_and_nothing_else_does(folder, picture, run):
    def statuses():
        lines = run("segment-guided", "in", "--strokes", "strokes", "-o", "run", "--json").stdout.splitlines()
        return [json.loads(line)["status"] for line in lines]

    assert statuses() == ["done"] * 3
    picture("in/c.png", 5)
    assert statuses() == ["skipped", "skipped", "done"]
    segtool.save_strokes("strokes/a.png", np.where(STROKES == 3, 4, STROKES))
    assert statuses() == ["done"] * 3 and 4 in labels("run/labels/b.png")
    picture("in/a.png", 6)
    assert statuses() == ["done"] * 3


@pytest.mark.parametrize("keywords", [{}, {"min_size": 500}, {"scale": 0.5}, {"config": {"tiling.size": 64}}])
def test_a_painted_pixel_keeps_its_class_unless_it_is_masked(keywords):
    strokes, mask = STROKES.copy(), np.indices(TRUTH.shape)[0] != 20
    strokes[45, 20] = 20
    found = segtool.segment_guided(three_textures(), strokes, mask=mask, **keywords).labels
    assert np.array_equal(found[strokes > 0], (strokes * mask)[strokes > 0])


def test_a_guide_gives_the_labels_of_a_fresh_call_after_each_change():
    guide, more = segtool.Guide(three_textures()), STROKES.copy()
    more[45:48, 5:40] = 9
    for strokes in (STROKES, more, STROKES):
        assert np.array_equal(guide.segment(strokes).labels, segtool.segment_guided(three_textures(), strokes).labels)


def test_examples_stand_in_for_strokes_and_name_the_classes(tmp_path, picture, run):
    for index, name in enumerate(["plain", "stripes down", "stripes over"]):
        (tmp_path / "kinds" / name).mkdir(parents=True)
        Image.fromarray(three_textures(3, (96, 288))[:, 96 * index :][:, :96]).save(tmp_path / "kinds" / name / "1.png")
    run("segment-guided", picture(), "--examples", "kinds", "-o", "run")
    assert [entry["name"] for entry in record("run/records/a.json")["classes"]] == [
        "plain",
        "stripes down",
        "stripes over",
    ]
    assert np.mean(labels("run/labels/a.png") != np.indices(TRUTH.shape)[1] // 48 + 1) < 0.1
    assert np.array_equal(segtool.segment_guided("a.png", examples="kinds").labels, labels("run/labels/a.png"))


def test_the_colours_of_strokes_reach_the_record_the_polygons_and_the_model(picture, run):
    colours = np.zeros((256, 4), np.uint8)
    colours[[3, 7, 20]] = (255, 0, 0, 255), (0, 200, 0, 255), (0, 0, 255, 255)
    Image.fromarray(colours[STROKES]).save("painted.png")
    run("segment-guided", picture(), "--strokes", "painted.png", "--names", "2=b", "--save", "geojson", "-o", "run")
    run("fit", "a.png", "--strokes", "painted.png", "-o", "model.npz")
    run("apply", "model.npz", "a.png", "-o", "applied")
    for folder in ("run", "applied"):
        assert [one["colour"] for one in record(f"{folder}/records/a.json")["classes"]] == [
            "#ff0000",
            "#00c800",
            "#0000ff",
        ]
    properties = [feature["properties"] for feature in record("run/geojson/a.geojson")["features"]]
    assert {(one["name"], one["colour"]) for one in properties if one["class"] == 2} == {("b", "#00c800")}


def test_strokes_on_any_plane_label_a_stack(tmp_path, run):
    tifffile.imwrite(
        "stack.tif", np.stack([three_textures(seed) for seed in range(5)]), imagej=True, metadata={"axes": "ZYX"}
    )
    strokes = np.zeros((5, *TRUTH.shape), np.uint8)
    strokes[1], strokes[3] = STROKES * (STROKES < 20), STROKES * (STROKES > 3)
    segtool.save_strokes("painted.tif", strokes)
    run("segment-guided", "stack.tif", "--strokes", "painted.tif", "-o", "run")
    found = tifffile.imread("run/labels/stack.tif")
    assert found.shape == strokes.shape and np.mean(found != TRUTH) < 0.05
    assert np.array_equal(segtool.segment_guided("stack.tif", strokes).labels, found)


@pytest.mark.parametrize(
    ("strokes", "more", "cause"),
    [
        (None, [], "there are no strokes"),
        (STROKES * 0, [], "nothing is painted"),
        (np.sign(STROKES), [], "only one class"),
        (STROKES[:50], [], "144×50 but"),
        (np.array(Image.open(SAMPLES / "cat.jpg").resize((144, 96))), [], "looks like a picture"),
        (STROKES, ["b.png"], "pairs with no image"),
        (STROKES, ["--mode", "phases"], "--mode does not go with strokes"),
    ],
)
def test_wrong_strokes_get_one_line_and_leave_nothing(tmp_path, picture, run, strokes, more, cause):
    picture("b.png")
    if strokes is not None:
        Image.fromarray(strokes).save("painted.png")
        more = [*more, "--strokes", "painted.png"]
    result = run("segment-guided", picture(), *more, "-o", "run", status=None)
    assert result.exit_code in (1, 2) and cause in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "run").exists()


def test_a_cluster_gives_the_labels_of_a_local_run(folder, run, dask):
    address, _, add_worker = dask
    add_worker()
    with distributed.Client(address) as client:
        client.wait_for_workers(1, timeout=120)
    command = "segment-guided", "in", "--strokes", "strokes", "--set", "tiling.size=64"
    run(*command, "-o", "far", "--scheduler", address)
    run(*command, "-o", "near")
    assert files("far/labels") == files("near/labels") != {}
