import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import segtool
from benchmarks.phase_images import phase_volume
from segtool.errors import SettingsError
from segtool.settings.units import parse_pixel_size
from tests.conftest import three_textures


def write_stack(planes):
    calibration = {"resolution": (2, 2), "metadata": {"axes": "ZYX", "spacing": 3, "unit": "um"}}
    tifffile.imwrite("stack.tif", planes, imagej=True, **calibration)


@pytest.mark.parametrize("mode", ["textures", "objects", "phases"])
@pytest.mark.parametrize("method", ["pdc", "hier"])
def test_each_plane_has_the_labels_that_the_stacks_model_gives_it_alone(run, method, mode):
    planes = np.stack([three_textures(seed) for seed in range(5)])
    write_stack(planes)
    run(f"segment-{method}", "stack.tif", "-k", 3, "--mode", mode, "-o", "run")
    run("fit", "stack.tif", "-k", 3, "--mode", mode, "--method", method, "-o", "model.npz")
    run("apply", "model.npz", "stack.tif", "--page", 4, "-o", "page")
    found, model = tifffile.imread("run/labels/stack.tif"), segtool.load_model("model.npz")
    assert np.array_equal(found, [model.apply(plane).labels for plane in planes])
    assert np.array_equal(found[3], Image.open("page/labels/stack.png"))


def test_each_plane_of_a_real_stack_has_the_labels_of_apply(shared_data):
    (path,) = (shared_data / "scenes/stack/images").iterdir()
    result = segtool.segment_pdc(path, 3)
    assert all(map(np.array_equal, result.labels, (result.model.apply(one).labels for one in tifffile.imread(path))))


@pytest.mark.parametrize("seed", range(3))
def test_the_volumes_of_three_noisy_phases_are_within_half_a_point_and_no_worse_than_otsus(run, seed):
    filters = pytest.importorskip("skimage.filters", reason="the extra `peers` is not installed")
    volume, truth = phase_volume(seed, planes=12)
    write_stack(volume)
    run("segment-pdc", "stack.tif", "-k", 3, "-o", "run")
    run("report", "run")
    rows = list(csv.DictReader(Path("run/summary.csv").read_text(encoding="utf-8-sig").splitlines()))
    true_shares = np.unique(truth, return_counts=True)[1] / truth.size
    otsu = np.bincount(np.digitize(volume, filters.threshold_multiotsu(volume, 3)).ravel()) / truth.size
    error = np.abs([float(row["share"]) for row in rows] - true_shares).max()
    assert error <= min(0.005, np.abs(otsu - true_shares).max())
    assert {row["unit"] for row in rows} == {"um3"}
    assert sum(float(row["size"]) for row in rows) == pytest.approx(truth.size * 0.5 * 0.5 * 3)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("0.25um", (0.25, 0.25, None)),
        ("0.25 µm", (0.25, 0.25, None)),
        ("2 Microns", (2, 2, None)),
        ("2.5e2nm", (0.25, 0.25, None)),
        ("5 Å", (0.0005, 0.0005, None)),
        ("3,2,1um", (1, 2, 3)),
        ("1um, 50nm, 40nm", (0.04, 0.05, 1)),
    ],
)
def test_a_pixel_size_is_read_in_micrometres(text, size):
    assert parse_pixel_size(text) == pytest.approx(size)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2furlongs", "'furlongs' is not known"), ("2", "no unit"), ("0,25um", "expected"), ("-1um", "expected")],
)
def test_a_pixel_size_that_is_not_understood_is_refused_by_name(picture, run, text, cause):
    assert cause in run("segment-pdc", picture(), f"--pixel-size={text}", status=2).stderr


def test_names_stay_text_in_a_model_and_in_a_config_and_can_be_changed_later(picture, run):
    run("fit", picture(), "-k", 3, "--names", "1=α: #1,3=no", "-o", "model.npz")
    run("apply", "model.npz", "a.png", "--names", "2=[b],9=c", "-o", "run")
    record = json.loads(Path("run/records/a.json").read_text())
    assert [entry["name"] for entry in record["classes"]] == ["α: #1", "[b]", "no"]
    assert "no class has the id that was named c" in record["notes"]
    Path("mine.yaml").write_bytes(run("config", "--names", "1=α: #1,3=no", "--pixel-size", "2,1,1um").stdout_bytes)
    assert segtool.fit("a.png", 3, config="mine.yaml").names == {1: "α: #1", 2: "", 3: "no"}
    for wrong in ("ferrite", "0=a", "1=a,1=b"):
        with pytest.raises(SettingsError, match="names"):
            segtool.segment_pdc("a.png", names=wrong)
