import csv
import sys

import pytest

from segtool.data.record import ClassRecord, Fingerprint
from segtool.runs.summary import write_report
from segtool.storage.run_folder import RunFolder
from tests.report.runs import add_failure, add_image, add_shared


@pytest.fixture
def folder(tmp_path):
    return RunFolder(tmp_path)


def summarise(folder, table="summary.csv"):
    write_report(folder)
    with (folder.root / table).open(encoding="utf-8-sig", newline="") as file:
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


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux takes all these as names of files")
@pytest.mark.parametrize(
    ("name", "shown"),
    [("é, b\nc", "é, b\nc"), ("caf\udce9", "caf\\xe9"), ("a-b;=1", "a-b;'=1"), ("\t=1", "'\t'=1")],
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


def test_the_summary_gives_names_and_sizes_with_their_unit(folder):
    add_shared(folder, "a", 0.25)
    add_image(folder, "old")
    add_image(folder, "old map", classes=(ClassRecord(1, 4800, 1.0, 3, 4.32e6, "#0072b2"),))
    assert [(row["name"], row["size"], row["unit"]) for row in summarise(folder)] == [
        ("'=ferrite", "120.5", "um2"),
        ("<b>slag</b>", "0.0002", "um2"),
        ("", "4320000", "m2"),
        ("", "1200", "px"),
        ("", "3600", "px"),
    ]


def test_shared_classes_get_their_mean_and_spread_only_while_they_are_shared(folder):
    for name, share in (("a", 0.1), ("b", 0.2), ("c", 0.6)):
        add_shared(folder, name, share)
    assert [tuple(row.values()) for row in summarise(folder, "classes.csv")] == [
        ("1", "'=ferrite", "3", "0.300000", "0.264575", "0.100000", "0.600000"),
        ("2", "<b>slag</b>", "3", "0.700000", "0.264575", "0.400000", "0.900000"),
    ]
    add_shared(folder, "d", 0.5, model=Fingerprint("/data/model.npz", "2" * 64))
    write_report(folder)
    assert not folder.classes.exists()


@pytest.mark.parametrize(
    ("reason", "shown"),
    [
        ("/home/ann lee/my.scans/b.png is empty", "b.png is empty"),
        (
            "in/b.png has a result in /home/ann/run that was made with k=3",
            "in/b.png has a result in run that was made with k=3",
        ),
        ("/home/ann/b.png has a result in out/run; 1/2 and/or 3", "b.png has a result in out/run; 1/2 and/or 3"),
        (r"cannot read C:\Users\ann\b.png: denied", "cannot read b.png: denied"),
        (r"\\server\ann\b.png is empty", "b.png is empty"),
    ],
)
def test_the_page_names_no_folder_of_the_senders(folder, reason, shown):
    add_image(folder, "a", notes=(reason,))
    add_failure(folder, "b", reason)
    write_report(folder)
    page = folder.report.read_text("utf-8")
    assert page.count(f'"{shown}"') == 2
    assert "/data" not in page and folder.root.parent.name not in page
