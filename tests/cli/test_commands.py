import hashlib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import segtool
from tests.cli.outputs import files, objects, pixels, record


def results():
    """The run's files, without the list of what segtool has written."""
    return {name: content for name, content in files().items() if not name.startswith(".segtool/written/")}


def test_segment_pdc_writes_what_the_api_returns_and_a_record_of_it(run, picture):
    image = picture()
    line = run("segment-pdc", image, "-k", 3, "-o", "run").stdout
    labels, kept = pixels("run/labels/a.png"), record()
    assert np.array_equal(labels, segtool.segment_pdc(image, 3).labels)
    assert line.startswith("a: 3 classes (") and line.endswith(f" -> {Path('run/labels/a.png')}\n")
    assert [entry["pixels"] for entry in kept["classes"]] == np.bincount(labels.ravel())[1:].tolist()
    assert kept["source"] == {"path": str(image), "sha256": hashlib.sha256(image.read_bytes()).hexdigest()}
    assert set(results()) == {*kept["files"], "records/a.json"} > {"labels/a.png", "overlays/a.jpg"}


def test_all_levels_are_written_each_nested_in_the_one_before(run, picture):
    run("segment-hier", picture(), "-k", 3, "--max-k", 5, "--levels", "all", "-o", "run")
    paths = sorted(Path("run/levels/a").iterdir())
    assert [path.name for path in paths] == ["k02.png", "k03.png", "k04.png", "k05.png"]
    assert np.array_equal(pixels(paths[1]), pixels("run/labels/a.png"))
    for coarse, fine in pairwise(map(pixels, paths)):
        assert len(set(zip(coarse.flat, fine.flat, strict=True))) == len(np.unique(fine))


def test_stable_levels_are_those_with_a_range_in_the_record(run, picture):
    run("segment-hier", picture(), "--max-k", 8, "--levels", "stable", "-o", "run")
    stable = {f"k{level['k']:02}.png" for level in record()["tree"][1:] if level["lambda_low"] is not None}
    assert set(files("run/levels/a")) == stable >= {"k03.png"}


def test_a_flat_image_gives_fewer_classes_with_a_note(run):
    Image.new("L", (40, 30), 7).save("flat.png")
    (found,) = objects(run("segment-pdc", "flat.png", "-k", 5, "--json"))
    assert (found["status"], found["k"]) == ("done", 1)
    assert found["notes"]


def test_trials_get_run_folders_of_their_own(run, picture):
    picture(), picture("mask.png")

    def folder(*options):
        return str(Path(objects(run("segment-pdc", "a.png", "--json", *options))[0]["run"]).relative_to("segtool-out"))

    assert folder() == "pdc-auto"
    assert folder("-k", 3) == folder("--set", "k=3", "--seed", 0, "--save", "colour") == "pdc-k3"
    assert folder("-k", 3, "-c", "colour-only") == "pdc-k3-colour-only"
    trials = [folder("--seed", 1), folder("--seed", 2), folder("--mask", "mask.png")]
    for bins in (6, 7):
        Path("mine.yaml").write_text(f"features.bins: {bins}")
        trials.append(folder("-c", "mine.yaml"))
    assert len(set(trials)) == 5
    assert trials[-1].startswith("pdc-auto-mine-")


def test_config_applies_its_sources_in_order_and_reads_its_own_output(run):
    Path("mine.yaml").write_text("k: 2\nseed: 5\nfeatures: {bins: 6}\n")
    printed = run("config", "-c", "mine.yaml", "--set", "k=3", "--set", "seed=6", "-k", 4).stdout
    assert {"k: 4", "seed: 6", "  bins: 6"} <= set(printed.splitlines())
    Path("again.yaml").write_text(printed, encoding="utf-8")
    assert run("config", "-c", "again.yaml").stdout == printed


def test_features_are_plain_arrays_and_leave_labels_alone(run, picture):
    run("segment-pdc", picture(), "-k", 2, "-o", "run")
    before = results()
    run("features", "a.png", "-o", "run", "--overwrite")
    expected = segtool.extract_features("a.png")
    with np.load("run/features/a.npz") as saved:
        assert tuple(saved["names"]) == expected.names
        assert np.array_equal(saved["channels"], expected.planes)
        assert np.array_equal(saved["histograms"], expected.histograms)
    assert pixels("run/features/a.png").ndim == 3
    assert before.items() <= results().items()


@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_a_fitted_model_gives_each_texture_one_id_in_every_image(run, picture, method):
    picture("in/a.png")
    Image.fromarray(pixels(picture("in/b.png", seed=1))[:, ::-1]).save("in/b.png")
    run("fit", "in", "-k", 3, "--method", method, "-o", "m.npz")
    run("apply", "m.npz", "in")
    first, second = (pixels(f"segtool-out/apply-m/labels/{name}.png") for name in "ab")
    assert len(np.unique(first)) == 3
    assert np.mean(first == second[:, ::-1]) > 0.9


def test_fit_leaves_out_a_bad_file_and_keeps_an_earlier_model(run, picture):
    picture("x/a.png"), picture("y/a.png")
    Path("x/bad.png").write_bytes(b"")
    result = run("fit", "x", "y", "-k", 2, "-o", "m.npz", "--json", status=1)
    assert objects(result)[0]["images"] == 2
    assert "bad.png" in result.stderr
    assert "--overwrite" in run("fit", "y", "-k", 3, "-o", "m.npz", status=2).stderr
    assert segtool.load_model("m.npz").k == 2


@pytest.mark.parametrize("options", ["--set features.bins=5", "--seed 1", "--levels all", "--save plots"])
def test_apply_refuses_what_only_a_fit_can_do(run, picture, options):
    segtool.fit(picture(), 2).save("m.npz")
    assert "fit" in run("apply", "m.npz", "a.png", *options.split(), status=2).stderr


def test_apply_refuses_other_bands(run, picture):
    segtool.fit(np.random.default_rng(0).random((64, 64, 5)), 2).save("m.npz")
    assert "band" in run("apply", "m.npz", picture(), status=1).stderr


def test_masks_in_a_folder_are_paired_by_name(run, picture):
    picture("in/a.png"), picture("in/b.png")
    Path("in/masks").mkdir()
    mask = np.indices((96, 144))[0] < 48
    Image.fromarray(mask).save("in/masks/a.tif")
    assert "b.png has no mask" in run("segment-pdc", "in", "--mask", "in/masks", "-o", "run", status=1).stderr
    assert list(files("run/labels")) == ["a.png"]
    assert np.array_equal(pixels("run/labels/a.png") > 0, mask)


def test_a_class_that_is_absorbed_whole_is_noted(run):
    image = np.zeros((96, 96), np.uint8)
    image[30:60, 30:60] = 255
    np.save("a.npy", image)
    assert "no pixel is left in class 2" in run("segment-pdc", "a.npy", "-k", 2, "--min-size", 3000).stdout
