import json

from segtool.storage.run_folder import RunFolder
from tests.report.runs import add_failure, add_image


def test_report_rebuilds_both_files(run, tmp_path):
    folder = RunFolder(tmp_path)
    add_image(folder, "a")
    add_failure(folder, "b", "b.png is empty")
    result = run("report", tmp_path, "--json")
    assert json.loads(result.stdout) == {
        "done": 1,
        "failed": 1,
        "summary": str(folder.summary),
        "report": str(folder.report),
    }
    assert all(b"b.png is empty" in path.read_bytes() for path in (folder.summary, folder.report))


def test_a_damaged_record_is_named_and_the_report_is_still_written(run, tmp_path):
    folder = RunFolder(tmp_path)
    add_image(folder, "a")
    folder.record("b").write_text("[]")
    result = run("report", tmp_path, status=1)
    assert "b.json is damaged" in result.stderr
    assert "1 done, 1 failed" in result.stdout


def test_the_parent_of_a_run_is_refused_with_a_hint(run, tmp_path):
    add_image(RunFolder(tmp_path / "pdc-k3"), "a")
    result = run("report", tmp_path, status=2)
    assert f"such as {tmp_path / 'pdc-k3'}" in result.stderr
    assert not (tmp_path / "report.html").exists()
