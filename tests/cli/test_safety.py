"""Without --overwrite, only a file that segtool wrote, and that is unchanged, is replaced or removed."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

from segtool.runs import jobs
from tests.cli import faults
from tests.cli.outputs import files, objects, pixels, record

PDC = "segment-pdc", "-k", 3, "-o", "run"
OLD_RUN = Path(__file__).parents[1] / "runs" / "stored" / "0.1.0"


def put(file, content=b"mine"):
    path = Path("run", file)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def correct(path):
    """Give one pixel another class, as a user would in an editor."""
    labels = pixels(path).copy()
    labels[0, 0] = labels[0, 0] % 2 + 1
    Image.fromarray(labels).save(path)


@pytest.mark.parametrize("file", ["labels/a.png", "overlays/a.jpg", "previews/a.jpg", "records/a.json"])
def test_a_users_file_in_the_way_is_named_and_kept(run, picture, file):
    run(*PDC, picture("b.png"))
    path = put(file)
    assert f"{path} is not segtool's" in run(*PDC, picture(), status=1).stderr
    assert [name for name in files() if "/a." in name and "failures" not in name] == [file]
    assert path.read_bytes() == b"mine"
    run(*PDC, "a.png", "--overwrite")
    assert path.read_bytes() != b"mine"


def test_a_users_files_that_are_not_in_the_way_outlast_even_overwrite(run, picture):
    run(*PDC, picture())
    theirs = [put(file) for file in ("labels/a.tif", "colour/a.png", "levels/a/k02.png", "plots/a-tree.png")]
    theirs.append(put("failures/a.json"))
    run(*PDC, picture(seed=1))
    run(*PDC, "a.png", "--overwrite")
    Path("a.png").write_bytes(b"")
    run(*PDC, "a.png", status=1)
    assert {path.read_bytes() for path in theirs} == {b"mine"}


@pytest.mark.parametrize("hidden_folder", ["kept", "lost"])
def test_a_corrected_label_map_outlasts_every_rerun(run, picture, hidden_folder):
    run(*PDC, picture())
    if hidden_folder == "lost":
        shutil.rmtree("run/.segtool")
    correct(path := Path("run/labels/a.png"))
    before = files()
    assert "skipped" in run(*PDC, "a.png").stdout
    assert f"{path} has changed" in run(*PDC, "a.png", "--save", "colour", status=1).stderr
    assert f"{path} has changed" in run(*PDC, picture(seed=1), status=1).stderr
    assert before.items() <= files().items()
    run(*PDC, "a.png", "--overwrite")
    assert path.read_bytes() != before["labels/a.png"]


@pytest.mark.parametrize("file", ["colour/a.png", "records/a.json", "features/a.png"])
def test_a_changed_file_is_not_removed_as_stale(run, picture, file):
    run(*PDC, picture(), "--save", "colour")
    run("features", "a.png", "-o", "run")
    path = put(file, files()[file] + b" ")
    before = files()
    assert f"{path} has changed" in run(*PDC, picture(seed=1), status=1).stderr
    assert before.items() <= files().items()


def test_a_correction_made_while_the_image_is_segmented_is_kept(run, picture, monkeypatch):
    run(*PDC, picture())
    monkeypatch.setattr(jobs, "segment", partial(faults.correcting_meanwhile, path="run/labels/a.png"))
    assert "has changed" in run(*PDC, picture(seed=1), status=1).stderr
    assert files()["labels/a.png"] == b"mine"


@pytest.mark.parametrize("file", ["summary.csv", "report.html"])
@pytest.mark.parametrize("whose", ["is not segtool's", "has changed"])
def test_a_users_summary_or_report_is_kept_and_the_images_are_still_done(run, picture, file, whose):
    picture("in/a.png"), picture("in/b.png")
    if whose == "has changed":
        run(*PDC, "in")
    path = put(file)
    for command in ((*PDC, "in"), ("report", "run")):
        assert f"{path} {whose}" in run(*command, status=1).stderr
    assert path.read_bytes() == b"mine" and len(files("run/labels")) == 2
    run("report", "run", "--overwrite")
    assert path.read_bytes() != b"mine"


def test_validate_keeps_a_users_plot_and_its_own_go_with_their_result(run, picture):
    hier = "segment-hier", "--max-k", 4, "-o", "run"
    run(*hier, picture())
    path = put("plots/a-tree.png")
    assert f"{path} is not segtool's" in run("validate", "run", status=1).stderr
    assert files("run/plots") == {"a-tree.png": b"mine"}
    path.unlink()
    run("validate", "run")
    run(*hier, picture(seed=1))
    assert files("run/plots") == {}


def test_a_runs_own_labels_are_refused_as_its_strokes(run, picture):
    run(*PDC, picture())
    guided = "segment-guided", "a.png", "--strokes", "run/labels", "-o", "run", "--overwrite"
    assert "among the results" in run(*guided, status=2).stderr


def test_a_record_from_elsewhere_cannot_have_other_files_removed(run, picture):
    outside = picture("keep.png")
    run(*PDC, picture())
    shutil.rmtree("run/.segtool")
    put("records/a.json", json.dumps(record() | {"files": ["labels/../../keep.png", str(outside)]}).encode())
    run(*PDC, picture(seed=1), "--overwrite")
    assert outside.exists()


@pytest.fixture
def old_run(run):
    """What 0.1.0 wrote for two images, a bad file and `validate`, as if it had just done so here."""
    shutil.copytree(OLD_RUN, ".", dirs_exist_ok=True)
    here = json.dumps(os.path.realpath("in") + os.sep)[1:-1]
    for path in Path("run").rglob("*.json"):
        path.write_text(path.read_text().replace("/in/", here))
    for file in files():
        os.utime(Path("run", file), (1e9, 1e9))
    return "segment-hier", "in", "-k", 3, "--max-k", 4, "--save", "colour", "-o", "run"


def test_a_run_of_the_first_version_reports_and_resumes(run, old_run):
    assert "2 done, 1 failed" in run("report", "run").stdout
    assert b",name,size,unit" in files()["summary.csv"]
    Path("in/bad.png").unlink()
    for status in ("done", "skipped"):
        assert [one["status"] for one in objects(run(*old_run, "--json"))] == [status] * 2
    assert files("run/failures") == files("run/plots") == {}


def test_a_run_of_the_first_version_gets_a_new_report_when_it_resumes(run, old_run):
    run(*old_run, status=1)
    assert b",name,size,unit" in files()["summary.csv"]
    assert b"0.1.0" not in files()["report.html"]


@pytest.mark.parametrize("file", ["labels/a.png", "labels/b.tif", "colour/a.png", "summary.csv", "report.html"])
def test_what_was_changed_in_a_run_of_the_first_version_is_kept(run, old_run, file):
    path = Path("run", file)
    if file.startswith("labels"):
        correct(path)
        os.utime(path, (1e9, 1e9))  # its areas alone must give it away
    else:
        path.write_bytes(path.read_bytes().replace(b"done", b"seen"))
    changed = path.read_bytes()
    assert f"{path} has changed" in run(*old_run, status=1).stderr
    assert path.read_bytes() == changed
