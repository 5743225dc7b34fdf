import json

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image
from scipy.io import savemat

from segtool.cli.main import cli

TRUTH = np.repeat(np.uint8([[0, 0, 1, 2]]), 4, axis=0)
LABELS = np.repeat(np.uint8([[2, 2, 1, 1]]), 4, axis=0)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)
    return path


def score(*words):
    return CliRunner().invoke(cli, ["score", *map(str, words)])


def test_two_files_give_a_row_and_each_class(tmp_path):
    result = score(save(tmp_path / "a.png", LABELS), save(tmp_path / "t.png", TRUTH))
    assert result.exit_code == 0
    assert result.stdout.splitlines()[1].split()[:2] == ["a", "25.00%"]
    assert "0: 1.000" in result.stdout


@pytest.mark.parametrize("kind", ["palette.png", "colours.png", "deep.png", "float.tif", "people.mat"])
def test_every_kind_of_truth_gives_the_same_error(tmp_path, kind):
    path = tmp_path / kind
    if kind == "palette.png":
        image = Image.fromarray(TRUTH)
        image.putpalette([9] * 9)
        image.save(path)
    elif kind == "float.tif":
        tifffile.imwrite(path, TRUTH * np.float32(-99999), photometric="minisblack")
    elif kind == "people.mat":
        savemat(path, {"groundTruth": np.array([{"Segmentation": TRUTH, "Boundaries": TRUTH * 0}] * 2, object)})
    else:
        save(path, 255 * np.eye(3, dtype=np.uint8)[TRUTH] if kind == "colours.png" else TRUTH + np.uint16(256))
    assert json.loads(score(save(tmp_path / "a.png", LABELS), path, "--json").stdout)["error"] == 0.25


def test_options_reach_the_score(tmp_path):
    files = save(tmp_path / "a.png", LABELS - 1), save(tmp_path / "t.png", TRUTH)
    assert "50.00% of pixels have label 0" in score(*files).stderr
    found = json.loads(score(*files, "--ignore", 2, "--zero-is-class", "--json").stdout)
    assert (found["error"], found["pixels"]) == (0, 12)


def test_folders_are_paired_by_name_and_each_failure_is_named(tmp_path):
    for name in ("sub/good.1.png", "small.png", "extra.png", "twin.png", "twin.bmp", ".hidden.png"):
        save(tmp_path / "run/labels" / name, LABELS[:2] if name == "small.png" else LABELS)
    (tmp_path / "run/.segtool").mkdir()
    for name in ("sub/good.1.tif", "small.png", "lonely.png", "twin.png"):
        save(tmp_path / "truth" / name, TRUTH)
    result = score(tmp_path / "run", tmp_path / "truth", "--json")
    *failures, image, total = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert [failure["name"] for failure in failures] == ["extra", "lonely", "small", "twin"]
    assert "small.png is 4×2 but" in result.stderr
    assert (image["name"], total["images"], total["error"]) == ("sub/good.1", 1, 0.25)


def test_what_cannot_be_scored_gets_one_line(tmp_path):
    labels = save(tmp_path / "a.png", LABELS)
    (tmp_path / "bad.mat").write_text("not MATLAB")
    (tmp_path / "empty").mkdir()
    cases = [
        ((labels, tmp_path), 2, "two files or two folders"),
        ((tmp_path, tmp_path / "empty"), 1, "no label maps"),
        ((labels, tmp_path / "bad.mat"), 1, "damaged"),
        ((labels, save(tmp_path / "half.tif", TRUTH / np.float32(2))), 1, "not whole numbers"),
    ]
    for words, status, reason in cases:
        result = score(*words)
        assert (result.exit_code, result.stderr.count("\n"), result.stdout) == (status, 1, "")
        assert reason in result.stderr


def swapped_run(tmp_path):
    """Two images with one truth, whose labels are right but for their ids: 2, 3 in a large one and 3, 2 in a small."""
    truth = np.repeat(np.uint8([[1, 1, 2, 2]]), 6, axis=0)
    for name, labels, rows in (("a", truth + 1, 6), ("b", 4 - truth, 2)):
        save(tmp_path / f"labels/{name}.png", labels[:rows])
        save(tmp_path / f"truth/{name}.png", truth[:rows])
    return tmp_path / "labels", tmp_path / "truth"


@pytest.mark.parametrize(
    ("match", "errors", "ious"),
    [
        ("each", [0, 0, 0], {}),
        ("once", [0, 1, 0.25], {"1": 0.6, "2": 0.6}),
        ("none", [1, 0.5, 0.875], {"1": 0, "2": 1 / 7}),
    ],
)
def test_one_matching_shows_ids_that_change_between_images(tmp_path, match, errors, ious):
    rows = list(map(json.loads, score(*swapped_run(tmp_path), "--match", match, "--json").stdout.splitlines()))
    assert [(row["error"], row["match"]) for row in rows] == [(error, match) for error in errors]
    assert rows[-1]["class_iou"] == pytest.approx(ious)


def test_a_run_of_apply_is_matched_once_and_other_runs_per_image(run, picture, tmp_path):
    picture("images/a.png")
    save(tmp_path / "truth/a.png", np.indices((96, 144), np.uint8)[1] // 48)
    run("fit", "images", "-k", 3, "-o", "model.npz")
    run("apply", "model.npz", "images", "-o", "applied")
    run("segment-pdc", "images", "-k", 3, "-o", "alone")

    def match(*words):
        return json.loads(run("score", *words, "--json").stdout.splitlines()[-1])["match"]

    assert match("applied", "truth") == match("applied/labels", "truth") == "once"
    assert match("alone", "truth") == match("applied", "truth", "--regions") == "each"
    assert match("applied", "truth", "--match", "none") == "none"
    assert "must be each" in run("score", "applied", "truth", "--regions", "--match", "once", status=None).stderr


def test_a_stack_is_scored_under_one_matching(tmp_path):
    truth = np.stack([TRUTH] * 5)
    labels = truth + 1
    labels[0] = 3 - TRUTH
    for name, planes in (("labels", labels), ("truth", truth)):
        tifffile.imwrite(tmp_path / f"{name}.tif", planes, photometric="minisblack")
    files = tmp_path / "labels.tif", tmp_path / "truth.tif"
    assert json.loads(score(*files, "--json").stdout)["error"] == pytest.approx(0.75 / 5)
    assert json.loads(score(*files, "--json", "--regions").stdout)["classes"] == 15
