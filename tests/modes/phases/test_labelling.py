from dataclasses import replace

import numpy as np
import pytest

from benchmarks.phase_images import phase_image
from segtool.data.labels import RequestedMaps
from segtool.engine.fitting import fit_model
from segtool.engine.labelling import Labelling
from segtool.errors import ModelError
from segtool.modes import load_model
from segtool.modes.phases import labelling
from segtool.settings.resolve import changed
from segtool.settings.root import Settings
from segtool.settings.run import InputSettings
from segtool.storage.arrays import array_raster
from segtool.storage.model_file import save_model

IMAGE = phase_image(0, 200).image[:, :187]
MASK = np.hypot(*np.indices(IMAGE.shape[:2]) - 70) > 30


def fitted(method, image=IMAGE, mask=None):
    return fit_model([array_raster(image, InputSettings(), mask)], method, Settings(k=4, mode="phases")).model


def maps(model, image=IMAGE, mask=None, tile=1536):
    job = Labelling(model, [array_raster(image, InputSettings(), mask)], changed(model.settings, {"tiling.size": tile}))
    return np.array(list(job.whole(RequestedMaps(leaves=True, confidence=True)).maps.present.values()))


@pytest.fixture(scope="module", params=["pdc", "hier"])
def model(request):
    return fitted(request.param)


def assert_alike(first, second):
    assert np.array_equal(first[:-1], second[:-1])
    assert np.abs(first[-1].astype(int) - second[-1]).max() <= 1  # confidence may round either way


@pytest.mark.parametrize("mask", [None, MASK], ids=["whole", "masked"])
def test_tiles_and_strips_equal_the_whole(model, mask, monkeypatch):
    whole = maps(model, mask=mask)
    assert_alike(maps(model, mask=mask, tile=64), whole)
    monkeypatch.setattr(labelling, "SHARES_AT_ONCE", 1)
    assert_alike(maps(model, mask=mask), whole)


def test_masked_pixels_change_nothing():
    other = np.where(MASK[..., None], IMAGE, 255 - IMAGE)
    first, second = (maps(fitted("hier", image, MASK), image, MASK) for image in (IMAGE, other))
    assert np.array_equal(first, second)
    assert np.all((first > 0) == MASK)


def test_a_reloaded_model_gives_the_same_maps(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    assert np.array_equal(maps(load_model(tmp_path / "model.npz")), maps(model))


@pytest.mark.parametrize(
    "damage",
    [
        lambda stored: {"blur": 1e6},
        lambda stored: {"tones": stored.tones[:, :1]},
        lambda stored: {"tones": stored.tones[:2]},
        lambda stored: {"credits": stored.credits[1:]},
        lambda stored: {"leaf_ids": stored.leaf_ids + 1},
        lambda stored: {"projection": replace(stored.projection, centre=stored.projection.centre[:1])},
    ],
)
def test_a_model_whose_parts_disagree_is_refused(model, damage, tmp_path):
    save_model(replace(model, parameters=replace(model.parameters, **damage(model.parameters))), tmp_path / "model.npz")
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "model.npz")
