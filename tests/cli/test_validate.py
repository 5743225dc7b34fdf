import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import segtool
from benchmarks.mosaics import SAMPLES
from segtool.runs.records import write_record
from segtool.settings.resolve import to_mapping
from segtool.settings.root import Settings
from segtool.storage.run_folder import RunFolder
from tests.report.runs import TREE, add_image, make_record


@pytest.fixture
def folder(tmp_path):
    folder = RunFolder(tmp_path / "run")
    add_image(folder, "a", runners_up=(4,))
    return folder


@pytest.fixture
def image(tmp_path):
    Image.open(SAMPLES / "mosaic.png").crop((100, 100, 356, 300)).save(tmp_path / "m.png")
    return tmp_path / "m.png"


def test_a_run_gets_a_ranked_table_and_its_plots(run, folder):
    result = run("validate", folder.root)
    assert [line.split() for line in result.stdout.splitlines()[:5]] == [
        ["a:", "auto", "chooses", "k", "=", "2;", "runners-up", "4"],
        ["rank", "k", "λ", "from", "λ", "to", "stability"],
        ["1", "2", "0.1443", "0.8656", "1.792", "auto"],
        ["-", "1", "0.8656", "inf", "open"],
        ["-", "4", "0", "0.1443", "open", "runner-up"],
    ]
    assert Image.open(folder.plot("a", "stability")).width == Image.open(folder.plot("a", "tree")).width == 1200


def test_an_image_a_run_and_python_agree_on_the_tree(run, image, tmp_path):
    run("segment-hier", image, "-o", tmp_path / "run", "--max-k", 6)
    of_image = json.loads(run("validate", image, "-o", tmp_path / "v", "--max-k", 6, "--json").stdout)
    in_python = segtool.validate(image, config=replace(Settings(), hier=replace(Settings().hier, max_k=6)))
    image.unlink()
    of_run = json.loads(run("validate", tmp_path / "run", "--json").stdout)
    assert of_image | {"run": ""} == of_run | {"run": ""}
    assert (in_python.k, len(of_run["costs"])) == (of_run["k"], in_python.hierarchy.depth)
    assert [(level.k, level.lambda_low, level.lambda_high) for level in in_python.stable] == [
        (level["k"], level["lambda_low"], level["lambda_high"] or math.inf) for level in of_run["stable"]
    ]
    assert not (tmp_path / "v" / "labels").exists()
    trees = [np.array(Image.open(tmp_path / name / "plots" / "m-tree.png"), int) for name in ("v", "run")]
    assert np.abs(trees[0] - trees[1]).mean() < 1
    assert run("validate", tmp_path / "v").stdout.startswith("m: auto chooses")


def test_a_run_is_validated_without_numba(folder):
    script = "import sys; sys.modules['numba'] = None; from segtool.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", script, "validate", folder.root], check=True, capture_output=True)
    assert folder.plot("a", "tree").exists()


def test_plots_are_drawn_once_unless_overwritten_and_not_at_all_with_no_plots(run, folder):
    run("validate", folder.root, "--no-plots")
    assert not folder.plot("a", "tree").exists()
    run("validate", folder.root)
    drawn = folder.plot("a", "tree").stat().st_mtime_ns
    run("validate", folder.root)
    assert folder.plot("a", "tree").stat().st_mtime_ns == drawn
    run("validate", folder.root, "--overwrite")
    assert folder.plot("a", "tree").stat().st_mtime_ns > drawn


def test_a_given_k_that_is_not_stable_is_said_to_be_so(run, folder):
    add_image(folder, "a", k=3, settings=to_mapping(Settings(k=3)))
    lines = run("validate", folder.root, "--no-plots").stdout.splitlines()
    assert (lines[0], lines[-1]) == ("a: k = 3 was given", "  no λ favours k = 3")


def test_a_flat_run_gives_its_runners_up(run, folder):
    add_image(folder, "a", tree=(), command="segment-pdc", runners_up=(3, 5))
    result = run("validate", folder.root)
    assert "runners-up 3, 5; segment-pdc made no tree" in result.stdout


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"tree": (), "settings": to_mapping(Settings(k=2))}, "has no tree"),
        ({"tree": TREE[:3]}, "damaged"),
        ({"name": "../../elsewhere"}, "give it back its name"),
        ({}, "previews"),
    ],
)
def test_a_record_that_cannot_be_used_fails_alone(run, folder, changes, reason):
    write_record(folder.record("0"), replace(make_record("0"), **changes))
    result = run("validate", folder.root, status=1)
    assert reason in result.stderr
    assert result.stderr.count("\n") == 1
    assert folder.plot("a", "tree").exists()


@pytest.mark.parametrize("option", [("--seed", 1), ("-c", "paper-hier"), ("--set", "seed=1"), ("-o", "other")])
def test_settings_for_a_finished_run_are_refused_and_not_ignored(run, folder, option):
    result = run("validate", folder.root, *option, status=2)
    assert f"{option[0]} is for images" in result.stderr


@pytest.mark.parametrize(
    ("name", "mode"),
    [("mosaic.png", "textures"), ("textures/grass.png", "textures"), ("cat.jpg", "objects"), ("cat.jpg", "phases")],
)
def test_the_first_rank_is_the_k_that_auto_chooses(run, name, mode):
    found = segtool.validate(SAMPLES / name, config={"mode": mode})
    assert found.ranked[0] == found.stable[0].k == found.k
    first_row = run("validate", SAMPLES / name, "--set", f"mode={mode}").stdout.splitlines()[2].split()
    assert (first_row[:2], first_row[-1]) == (["1", str(found.k)], "auto")
