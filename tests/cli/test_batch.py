"""The rules of the run folder."""

import json
import os
import re
import shutil
import signal
import sys
from functools import partial
from pathlib import Path

import pytest
import rasterio

from segtool.runs import jobs
from tests.cli import faults
from tests.cli.outputs import files, objects, record, start, unfinished, visible, wait_until

PDC = "segment-pdc", "-k", 3, "-o", "run"


def status(run, *arguments):
    return objects(run(*arguments, "--json", status=None))[0]["status"]


def edit_record(**changes):
    Path("run/records/a.json").write_text(json.dumps(record() | changes))
    shutil.rmtree("run/.segtool")  # or the record would count as changed by the user


@pytest.fixture
def many(picture):
    for seed in range(12):
        picture(f"in/{seed:02}.png", seed)


def test_a_finished_image_is_skipped_and_untouched(run, picture):
    run(*PDC, picture())
    before = files()
    assert "skipped" in run(*PDC, "a.png").stdout
    assert files() == before
    assert status(run, *PDC, "a.png", "--overwrite") == "done"


def test_more_outputs_are_added_to_those_that_are_there(run, picture):
    run(*PDC, picture(), "--save", "colour")
    assert status(run, *PDC, "a.png", "--save", "regions") == "done"
    assert {"colour/a.png", "regions/a.png"} <= set(files())
    assert status(run, *PDC, "a.png", "--save", "colour") == status(run, *PDC, "a.png") == "skipped"


@pytest.mark.parametrize("harm", [Path("run/labels/a.png").unlink, lambda: Path("run/records/a.json").write_text("{")])
def test_a_lost_file_or_damaged_record_is_made_again(run, picture, harm):
    run(*PDC, picture())
    harm()
    assert status(run, *PDC, "a.png") == "done"


def test_a_changed_image_is_done_again_and_leaves_no_stale_file(run, picture):
    hier = "segment-hier", "--max-k", 4, "-o", "run"
    run(*hier, picture("a-b.png"), "--levels", "all")
    others = visible()
    run(*hier, picture(), "--levels", "all", "--save", "colour,regions,confidence,geojson,plots")
    run("features", "a.png", "-o", "run")
    assert status(run, *hier, picture(seed=1)) == "done"
    assert visible() - others == {*record()["files"], "records/a.json"}
    assert others <= set(files())
    assert not Path("run/levels/a").exists()


def test_a_new_version_does_it_again_even_if_a_default_has_changed(run, picture):
    run(*PDC, picture())
    settings = record()["settings"]
    settings["features"]["bins"] += 1
    edit_record(versions={"segtool": "0.0.1"}, settings=settings)
    assert status(run, *PDC, "a.png") == "done"


def test_a_record_in_a_newer_format_is_kept(run, picture):
    run(*PDC, picture())
    edit_record(format_version=99)
    assert "newer segtool" in run(*PDC, "a.png", status=1).stderr


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("segment-pdc a.png -k 2", "k=3 and not 2"),
        ("segment-hier a.png -k 3", "made with segment-pdc"),
        ("segment-pdc a.png -k 3 --mask b/a.png", "no mask"),
        ("segment-pdc b/a.png -k 3", "parent folder"),
    ],
)
def test_another_result_is_replaced_only_with_overwrite(run, picture, other, cause):
    run(*PDC, picture())
    picture("b/a.png", seed=1)
    before = files()
    message = run(*other.split(), "-o", "run", status=1).stderr
    assert cause in message and "another -o" in message
    assert before.items() <= files().items()
    assert status(run, *other.split(), "-o", "run", "--overwrite") == "done"


def test_two_inputs_of_one_name_never_replace_each_other(run, picture):
    first = picture("x/a.png")
    run(*PDC, first, picture("y/a.png", seed=1), "--overwrite", status=1)
    assert record()["source"]["path"] == str(first)


def test_a_bad_file_stops_no_other_and_is_reported_until_it_is_mended(run, picture):
    picture("in/a.png"), picture("in/c.png")
    Path("in/b.png").write_bytes(b"no image")
    result = run(*PDC, "in", "--json", status=1)
    assert [one["status"] for one in objects(result)] == ["done", "failed", "done"]
    assert f"1 failed: {Path('in/b.png')}" in result.stderr
    assert objects(result)[1]["reason"] == json.loads(files()["failures/b.json"])["reason"]
    assert bytes(Path("in/b.png")) in files()["summary.csv"]
    assert "out of date" in run(*PDC, picture("in/b.png")).stderr
    assert not files("run/failures")


def test_an_image_that_goes_bad_keeps_its_earlier_result(run, picture):
    run(*PDC, picture())
    before = files()
    Path("a.png").write_bytes(b"")
    run(*PDC, "a.png", "--overwrite", status=1)
    assert before.items() <= files().items()


def test_a_full_disk_keeps_the_earlier_result_and_leaves_no_part_of_the_new(run, picture, monkeypatch):
    run(*PDC, picture())
    before = files()
    monkeypatch.setattr(jobs, "segment", faults.on_a_full_disk)
    message = run(*PDC, picture(seed=1), status=1).stderr
    assert f"cannot write {Path('run/overlays/a.jpg')}: No space left" in message
    assert not unfinished()
    assert before.items() <= files().items()
    assert visible() - set(before) == {"failures/a.json"}  # which was written by a parent that has room


def test_inputs_and_other_peoples_labels_are_never_replaced(run, picture):
    picture("data/images/a.png"), picture("data/labels/a.png", seed=1)
    before = files("data")
    assert "not segtool's" in run("segment-pdc", "data/images", "-o", "data", status=2).stderr
    assert "among the results" in run("segment-pdc", "data/labels/a.png", "-o", "data", "--overwrite", status=2).stderr
    assert files("data") == before


def test_a_folder_can_be_its_own_run_folder(run, picture):
    picture(), picture("b.png")
    for expected in ("done", "skipped"):
        assert [one["status"] for one in objects(run("segment-pdc", ".", "-o", ".", "--json"))] == [expected] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take no file name that is not Unicode")
def test_any_file_name_survives(run, picture):
    names = [os.fsdecode(b"caf\xe9"), "été 1", "a[1]", "-k", "x.y"]
    for name in names:
        picture(f"in/{name}.png")
    assert r"caf\xe9: 3 classes" in run(*PDC, "in").stdout
    assert set(files("run/labels")) == {f"{name}.png" for name in names}
    assert run(*PDC, "in").stdout.count("skipped") == len(names)


def test_labels_depend_neither_on_the_cores_nor_on_the_rest_of_the_batch(run, picture, many):
    tiled = "segment-pdc", "-k", 3, "--set", "tiling.size=64"
    run(*tiled, "in", "-j", 1, "-o", "one")
    run(*tiled, "in", "-j", 2, "-o", "two")
    run(*tiled, "in/07.png", "-j", 2, "-o", "alone")
    assert files("one/labels") == files("two/labels")
    assert files("alone/labels").items() < files("one/labels").items()


@pytest.mark.parametrize(
    ("harm", "reason"),
    [
        (faults.die, "worker died" if sys.platform == "win32" else "worker was killed"),
        (faults.divide_by_zero, "ZeroDivisionError"),
    ],
)
def test_a_worker_that_dies_or_faults_fails_one_image(run, many, monkeypatch, harm, reason):
    monkeypatch.setattr(jobs, "segment", partial(faults.harming, name="03", harm=harm))
    message = run(*PDC, "in", status=1).stderr
    assert reason in message and "Traceback" not in message
    assert len(files("run/labels")) == 11
    assert not unfinished()


@pytest.mark.parametrize("renames", range(1, 11))
def test_a_kill_before_any_rename_is_mended_by_the_next_run(run, picture, monkeypatch, renames):
    run("segment-pdc", picture(seed=1), "-k", 3, "-o", "unbroken")
    run(*PDC, picture(), "--save", "colour")
    picture(seed=1)
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "segment", partial(faults.dying_at_a_rename, renames=renames))
        run(*PDC, "a.png", "-j", 1, status=None)
    run(*PDC, "a.png")
    assert set(files()) == set(files("unbroken"))
    assert files("run/labels") == files("unbroken/labels")


CTRL_C = pytest.param(
    "ctrl-c", marks=pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C needs a console there")
)


@pytest.mark.parametrize("stop", [CTRL_C, "kill"])
def test_a_stopped_run_keeps_what_is_finished_and_resumes_to_the_same_labels(run, picture, stop):
    for seed in range(40):
        picture(f"in/{seed:02}.png", seed)
    with start(*PDC, "in", start_new_session=True) as process:
        wait_until(Path("run/records/00.json").exists)
        os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if stop == "ctrl-c" else 1 if sys.platform == "win32" else -9)
    assert {one["status"] for one in objects(run(*PDC, "in", "--json"))} == {"skipped", "done"}
    run("segment-pdc", "in", "-k", 3, "-o", "unbroken")
    assert set(files()) == set(files("unbroken"))
    assert files("run/labels") == files("unbroken/labels")


def test_processes_that_share_a_run_folder_do_each_image_once(run, many):
    processes = [start(*PDC, "in", "--json") for _ in range(3)]
    lines = [json.loads(line) for process in processes for line in process.communicate()[0].splitlines()]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sorted(line["name"] for line in lines if line["status"] == "done") == [f"{seed:02}" for seed in range(12)]
    assert not unfinished()


@pytest.mark.parametrize("owner", ["a", "mask"])
def test_an_image_is_done_again_when_a_side_file_comes_changes_or_goes(run, picture, owner):
    command = *PDC, picture(), "--mask", picture("mask.png")
    run(*command)
    side = Path(f"{owner}.png.aux.xml")
    for content in ("<PAMDataset/>", "<PAMDataset></PAMDataset>", None):
        side.write_text(content) if content else side.unlink()
        assert (status(run, *command), status(run, *command)) == ("done", "skipped")


def test_a_corrected_world_file_moves_the_labels(run, picture):
    picture()
    for east in (500, 900):
        Path("a.pgw").write_text(f"2\n0\n0\n-2\n{east + 1}\n99\n")
        run(*PDC, "a.png")
        with rasterio.open("run/labels/a.tif") as labels:
            assert labels.bounds.left == east


def test_other_names_do_an_image_again_and_are_on_its_line(run, picture):
    run(*PDC, picture())
    line = run(*PDC, "a.png", "--names", "1=ferrite,3=slag").stdout
    assert (
        re.match(r"a: 3 classes \(ferrite \d+%, class 2 \d+%, slag \d+%\) as \w+ -> ", line) and "skipped" not in line
    )
    assert status(run, *PDC, "a.png", "--names", "1=ferrite,3=slag") == "skipped"


def test_a_failed_extra_output_keeps_the_labels_and_is_tried_again(run, picture, monkeypatch):
    picture("in/a.png"), picture("in/b.png")
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "segment", faults.losing_an_output)
        assert "labels were written, but not geojson: no room" in run(*PDC, "in", status=1).stderr
    assert len(files("run/labels")) == 2
    assert all(b"no room" in files()[file] for file in ("summary.csv", "report.html"))
    assert "2 done, 0 skipped" in run(*PDC, "in").stderr
    assert b"no room" not in files()["report.html"]


def test_the_terminal_and_the_report_agree_on_the_failures(run, picture):
    def reported():
        return files()["summary.csv"].count(b",failed,")

    picture("in/a.png"), picture("in/b.png")
    Path("in/bad.png").touch()
    assert "1 failed" in run(*PDC, "in", status=1).stderr and reported() == 1
    assert "1 failure from before" in run(*PDC, "in/a.png", "in/b.png").stderr and reported() == 1
    Path("in/bad.png").unlink()
    assert "0 failed" in run(*PDC, "in").stderr and reported() == 0
    assert "2 failed" in run(*PDC, "in", "--seed", 5, status=1).stderr and reported() == 2
    assert "1 failed" in run(*PDC, "in", "absent.png", status=1).stderr and reported() == 1


def test_the_report_never_describes_a_result_that_was_replaced(run, picture):
    picture("in/a.png"), picture("in/b.png")
    run(*PDC, "in")
    run(*PDC, "in/a.png", "--overwrite", "-k", 2)
    assert re.findall(rb'"k":(\d),"runnersUp"', files()["report.html"]) == [b"2", b"3"]
    assert files()["summary.csv"].count(b"\na,done") == 2


def test_a_guided_run_ends_by_saying_where_to_paint(run, picture, monkeypatch):
    picture("in/a.png"), picture("in/b.png")
    monkeypatch.setattr(jobs, "segment", faults.as_if_guided)
    said = run(*PDC, "in").stderr
    assert "left out: road 90%, roof 100%, path 65%" in said
    assert "confused: 35% of path is taken for road; 10% of road is taken for roof" in said
    assert "least sure: b;" in said
