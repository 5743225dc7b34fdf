import json
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from segtool.data.hierarchy import Hierarchy
from segtool.data.legend import Legend
from segtool.data.model import BandScaling, Discriminant, Model
from segtool.data.sites import Binning
from segtool.errors import ModelError
from segtool.features.channels import channel_names
from segtool.modes import load_model
from segtool.modes.histograms import HistogramParameters
from segtool.settings.root import Settings
from segtool.storage.model_file import FORMAT_VERSION, save_model


@pytest.fixture(scope="module")
def model():
    rng, settings = np.random.default_rng(0), Settings(k=2, seed=7)
    scaling = BandScaling(True, False, np.full(3, 1 / 255, np.float32))
    channels, bins = len(channel_names(scaling, settings.features)), settings.features.bins
    two, three = (Discriminant(rng.random((k, channels, bins), np.float32), rng.random(k, np.float32)) for k in (2, 3))
    binning = Binning(np.sort(rng.random((channels, bins - 1), np.float32)), np.zeros(channels, bool))
    tree = Hierarchy(np.uint8([[0, 1, 1, 1], [0, 1, 2, 1], [0, 1, 2, 3]]), np.array([3.0, 2, 1]))
    return Model(
        "textures",
        "hier",
        settings,
        3,
        True,
        0.5,
        2,
        tree,
        (np.int64(3),),
        HistogramParameters(scaling, binning, two, three),
        Legend((1, 5), ("", "α"), ("#ff0000", "")),
    )


@pytest.fixture
def path(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    return tmp_path / "model.npz"


def same(one, other):
    if is_dataclass(one):
        return all(same(getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
    return type(one) is type(other) and np.array_equal(one, other)


def rewrite(path, change):
    with np.load(path) as archive:
        entries = dict(archive)
    plain = json.loads(str(entries["model"]))
    change(entries, plain)
    np.savez(path, **entries | {"model": json.dumps(plain)})


def test_a_model_of_either_method_comes_back_unchanged_whatever_its_suffix(model, tmp_path):
    for original in (
        model,
        replace(model, method="pdc", parameters=replace(model.parameters, leaves=None), hierarchy=None, runners_up=()),
    ):
        save_model(original, tmp_path / "model.bin")
        assert same(load_model(tmp_path / "model.bin"), original)


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, lambda entries, plain: entries.update(format_version=FORMAT_VERSION + 1))
    with pytest.raises(ModelError, match=rf"format {FORMAT_VERSION + 1}.*upgrade"):
        load_model(path)


def test_other_files_are_named_as_no_model(tmp_path):
    np.savez(tmp_path / "other.npz", values=np.arange(3))
    (tmp_path / "empty.npz").touch()
    for name in ("other.npz", "empty.npz"):
        with pytest.raises(ModelError, match="not a segtool model"):
            load_model(tmp_path / name)
    with pytest.raises(ModelError, match="No such file"):
        load_model(tmp_path / "absent.npz")


@pytest.mark.parametrize(
    "damage",
    [lambda a: a[:-1], lambda a: a[None], lambda a: a.astype(np.float16), lambda a: a.astype(object)],
    ids=["shorter", "another rank", "another type", "pickled"],
)
def test_any_array_of_another_shape_or_type_is_refused(model, path, damage):
    with np.load(path) as archive:
        names = [name for name in archive if "." in name]
    assert len(names) >= 9
    for name in names:
        save_model(model, path)
        rewrite(path, lambda entries, plain, name=name: entries.update({name: damage(entries[name])}))
        with pytest.raises(ModelError, match="damaged"):
            load_model(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda entries, plain: entries["hierarchy.levels"].put(7, 9),
        lambda entries, plain: entries["parameters.classes.table"].put(0, np.nan),
        lambda entries, plain: entries["parameters.scaling.steps"].put(0, 0),
        lambda entries, plain: entries["parameters.binning.edges"].put(0, 5),
        lambda entries, plain: entries.pop("parameters.leaves.offsets"),
        lambda entries, plain: plain["settings"]["features"].update(orientations=1),
        lambda entries, plain: plain["settings"]["sites"].update(spacing=0),
        lambda entries, plain: plain.update(scale=-1),
        lambda entries, plain: plain.update(method="pdc"),
        lambda entries, plain: plain["parameters"].update(classes=None),
        lambda entries, plain: plain.pop("mode"),
        lambda entries, plain: plain.update(mode="clouds"),
        lambda entries, plain: plain.update(k=3),
    ],
)
def test_a_value_out_of_range_is_refused(path, change):
    rewrite(path, change)
    with pytest.raises(ModelError, match="damaged"):
        load_model(path)


def test_a_cut_or_altered_file_is_refused_in_one_line_or_loads_the_same(model, path):
    content, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(content), size=40):
        for damaged in (content[:place], content[:place] + b"?" + content[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert same(load_model(path), model)
            except ModelError as error:
                assert "\n" not in str(error)
