import csv
import os

import pytest

from segtool.data.record import ClassRecord
from segtool.runs.summary import write_report
from segtool.storage.run_folder import RunFolder
from tests.report.runs import add_failure, add_image


@pytest.fixture
def folder(tmp_path):
    return RunFolder(tmp_path)


def summarise(folder):
    write_report(folder)
    with folder.summary.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_summary_has_a_row_per_class_and_per_failure(folder):
    add_image(folder, "a")
    add_image(folder, "geo", classes=(ClassRecord(1, 4800, 1.0, 3, 4.32e6, "#0072b2"),))
    add_failure(folder, "b", 'not an image, "really"')
    columns = ("image", "status", "class", "pixels", "share", "regions", "ground_area_m2", "reason")
    assert [tuple(row[column] for column in columns) for row in summarise(folder)] == [
        ("a", "done", "1", "1200", "0.250000", "1", "", ""),
        ("a", "done", "2", "3600", "0.750000", "1", "", ""),
        ("geo", "done", "1", "4800", "1.000000", "3", "4320000.0000", ""),
        ("b", "failed", "", "", "", "", "", 'not an image, "really"'),
    ]
    assert folder.summary.read_bytes().startswith(b"\xef\xbb\xbfimage,")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1"])
def test_a_name_that_looks_like_a_formula_stays_text(folder, name):
    add_image(folder, name)
    add_failure(folder, name, f"{name}.png is empty")
    rows = summarise(folder)
    assert {row["image"] for row in rows} == {f"'{name}"}
    assert rows[-1]["reason"] == f"'{name}.png is empty"


@pytest.mark.parametrize(
    ("name", "shown"),
    [("é, b\nc", "é, b\nc"), (os.fsdecode(b"caf\xe9"), "caf\\xe9"), ("a-b;=1", "a-b;'=1"), ("\t=1", "'\t'=1")],
)
def test_an_odd_name_fills_one_cell(folder, name, shown):
    add_image(folder, name)
    assert [row["image"] for row in summarise(folder)] == [shown, shown]


def test_a_damaged_record_is_listed_and_the_rest_are_kept(folder):
    add_image(folder, "a")
    add_image(folder, "sub/b")
    folder.record("sub/b").write_text("{")
    rows = summarise(folder)
    assert [(row["image"], row["status"]) for row in rows] == [("a", "done"), ("a", "done"), ("sub/b", "failed")]
    assert "damaged" in rows[-1]["reason"]
