import re
from pathlib import Path

import pytest

from segtool.errors import SettingsError
from segtool.settings.resolve import from_mapping
from segtool.settings.root import Settings
from segtool.storage.config import presets, read_config

TEXT = "# été\nk: 010\ninput:\n  white_level: 1e-3\n  bands:\n    - 3\n    - 1\nrefine:\n  prior: no\nanneal:\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "my.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_config(tmp_path / "my.yaml", Settings())

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_yaml_is_read_as_people_save_it(read, encoding, newline):
    expected = from_mapping({"k": 10, "input.white_level": 0.001, "input.bands": (3, 1), "refine.prior": False})
    assert read(TEXT.replace("\n", newline).encode(encoding)) == expected


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "{}"])
def test_an_empty_config_changes_nothing(read, text):
    assert read(text) == Settings()


def test_an_alias_repeats_a_value(read):
    assert read("k: &n 5\nseed: *n\n").seed == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k: 2\nseed: 1\nk: 3\n", "line 3: k is given twice, first on line 1"),
        ("anneal.cooling: 0.5\nanneal:\n  cooling: 0.6\n", "line 3: anneal.cooling is given twice"),
        ("k: 2\nanneal:\n  coolng: 0.5\n", "line 3: anneal.coolng: unknown setting; did you mean cooling?"),
        ("k: 2\naneal.cooling: 0.5\n", "line 2: aneal: unknown setting"),
        ("anneal:\n\tcooling: 0.5\n", "line 2: a tab"),
        ("seed: 1\nk: many\n", "line 2: k: expected a whole number"),
        ("k = 3\n", "line 1: expected settings"),
        ("k: 2\n---\nk: 3\n", "line 3: a second document"),
        ("k: *n\n", "line 1: *n names no earlier"),
        ("k: " + "[" * 20_000, "line 1: nested more deeply"),
        ("#" * 100_000, "too large"),
        ("# été".encode("latin-1"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(SettingsError, match=f"my.yaml.*{re.escape(message)}"):
        read(text)


def test_every_file_of_the_presets_folder_is_a_preset_that_changes_something():
    assert set(presets()) == {path.stem for path in (Path(__file__).parents[2] / "segtool" / "presets").iterdir()}
    assert all(read_config(name, Settings()) != Settings() for name in presets())
