import json

import pytest

from segtool.data.record import ClassRecord, Fingerprint, LevelRecord, Record
from segtool.errors import InputError, OutputError
from segtool.runs.records import read_record, write_record
from segtool.storage.atomic import replacing

RECORD = Record(
    *("none", "apply", Fingerprint("/caf\udce9.png", "0" * 64), None, Fingerprint("/m.npz", "1" * 64), {"k": 2}, {}),
    classes=(ClassRecord(1, 10, 1.0, 2, None, "#000000"),),
    tree=(LevelRecord(1, 2.0, (1, 1), 0.5, None, None), LevelRecord(2, 1.0, (1, 2), 0.0, 0.5, None)),
    notes=("a, b",),
)


def test_a_record_is_ascii_json_and_comes_back_the_same(tmp_path):
    write_record(tmp_path / "r.json", RECORD)
    assert json.loads((tmp_path / "r.json").read_text("ascii"))["tree"][1]["classes"] == [1, 2]
    assert read_record(tmp_path / "r.json") == RECORD


@pytest.mark.parametrize("text", ["", "[]", '{"format_version": 1}', '{"format_version": 1, "k": "x"}'])
def test_a_damaged_record_is_named(tmp_path, text):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(InputError, match=r"r\.json is damaged"):
        read_record(tmp_path / "r.json")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(OutputError, match="a: no room"), replacing(tmp_path / "a") as temporary:
        temporary.write_text("half")
        raise OSError("no room")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
