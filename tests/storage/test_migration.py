import json

import pytest

import segtool
from segtool.errors import SettingsError
from segtool.runs.records import read_record
from segtool.settings.root import Settings
from segtool.storage.config import read_config
from tests.models.store import HERE

MODES = [("auto", "auto"), ("always", "objects"), ("never", "textures")]


@pytest.mark.parametrize(("regions", "mode"), MODES)
def test_a_config_or_an_option_of_format_1_gives_the_mode(tmp_path, run, regions, mode):
    (tmp_path / "old.yaml").write_text(f"scene:\n  regions: {regions}\n  stop_price: 0.2\n")
    settings = read_config(tmp_path / "old.yaml", Settings(mode="objects"))
    assert (settings.mode, settings.scene.stop_price) == (mode, 0.2)
    assert f"\nmode: {mode}\n" in run("config", "--set", f"scene.regions={regions}").stdout


def test_a_mode_beside_the_old_setting_wins_and_a_wrong_old_value_is_named_with_its_line(tmp_path):
    (tmp_path / "both.yaml").write_text("mode: objects\nscene:\n  regions: auto\n")
    assert read_config(tmp_path / "both.yaml", Settings()).mode == "objects"
    (tmp_path / "wrong.yaml").write_text("k: 3\nscene:\n  regions: often\n")
    with pytest.raises(SettingsError, match=r"line 3: scene\.regions.*mode"):
        read_config(tmp_path / "wrong.yaml", Settings())


@pytest.mark.parametrize(("kind", "mode"), [("lattice", "textures"), ("regions", "objects")])
def test_a_model_of_format_1_has_its_mode_and_can_be_saved_again(tmp_path, kind, mode):
    image, old = HERE / f"format-1/{kind}.png", segtool.load_model(HERE / f"format-1/{kind}-hier.npz")
    old.save(tmp_path / "again.npz")
    again = segtool.load_model(tmp_path / "again.npz")
    assert old.settings.mode == again.apply(image).mode == mode
    assert (again.apply(image).labels == old.apply(image).labels).all()


@pytest.mark.parametrize(("regions", "mode"), MODES)
def test_a_record_of_format_1_has_the_settings_of_today(tmp_path, regions, mode):
    stored = {
        "name": "a",
        "command": "segment-pdc",
        "source": {"path": "/a.png", "sha256": "0" * 64},
        "mask": None,
        "model": None,
        "settings": {"k": 3, "scene": {"regions": regions, "stop_price": 0.1}},
        "versions": {"segtool": "0.1.0"},
        "changed_settings": {"scene.regions": regions},
        "format_version": 1,
    }
    (tmp_path / "a.json").write_text(json.dumps(stored))
    record = read_record(tmp_path / "a.json")
    as_it_was = {"all_wavelengths": True, "join_halos": False, "least_regions": 1}
    assert (record.settings["mode"], record.settings["scene"]) == (mode, {"stop_price": 0.1} | as_it_was)
    assert record.changed_settings == {"mode": mode}
