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
